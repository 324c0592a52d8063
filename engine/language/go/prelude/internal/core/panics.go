// Package core is the part of Go's runtime that the compiler calls: panics, slices, strings, maps
// and equality. It works on addresses and type descriptors, so each function is compiled once.
package core

import "internal/machine"

// A goroutine's panics form a list, the latest first. Goexit counts as one.
type panicking struct {
	value     any
	earlier   *panicking
	frame     int // of the function that runs the deferred calls
	recovered bool
	exiting   bool
}

func latestPanic() *panicking {
	return machine.Cast[*panicking](machine.Panicking())
}

func gopanic(v any) {
	if v == nil && machine.Read(machine.ModuleMinor) >= 21 {
		v = plainError("panic called with nil argument")
	}
	p := &panicking{value: v, earlier: latestPanic(), frame: machine.Frame()}
	machine.SetPanicking(machine.Cast[int](p))
	for {
		frame, pc := machine.Deferred()
		if frame == 0 {
			machine.Crash(describeAll(p))
		}
		machine.CallDeferred()
		if p.recovered {
			abandonPanics(p, frame)
			machine.Unwind(frame, pc)
		}
	}
}

// abandonPanics drops those whose frames a return to `owner` discards. A Goexit cannot be dropped.
func abandonPanics(p *panicking, owner int) {
	rest := p.earlier
	for frame := p.frame; rest != nil && frame != owner && frame != 0; frame = machine.Caller(frame) {
		if frame == rest.frame {
			if rest.exiting {
				Goexit()
			}
			rest = rest.earlier
		}
	}
	machine.SetPanicking(machine.Cast[int](rest))
}

// gorecover works only in a function that the panic itself called.
func gorecover() any {
	p := latestPanic()
	if p == nil || p.recovered || p.exiting {
		return nil
	}
	if machine.Caller(machine.Caller(machine.Frame())) != p.frame {
		return nil
	}
	p.recovered = true
	return p.value
}

func Goexit() {
	machine.SetPanicking(machine.Cast[int](&panicking{frame: machine.Frame(), exiting: true}))
	for {
		if frame, _ := machine.Deferred(); frame == 0 {
			machine.ExitGoroutine()
		}
		machine.CallDeferred()
	}
}

func describeAll(p *panicking) string {
	note := ""
	if p.recovered {
		note = " [recovered]"
	}
	// Since Go 1.25, a value that is raised again is printed once.
	for machine.Read(machine.Minor) >= 25 && p.earlier != nil && isSame(p.earlier.value, p.value) {
		if p, note = p.earlier, ""; p.recovered {
			note = " [recovered, repanicked]"
		}
	}
	text := "panic: " + describe(p.value) + note
	if p.earlier != nil && !p.earlier.exiting {
		return describeAll(p.earlier) + "\n\t" + text
	}
	return text
}

func isSame(a, b any) bool {
	return a != nil && machine.Cast[machine.Interface](a) == machine.Cast[machine.Interface](b)
}

func describe(v any) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case error:
		return v.Error()
	case interface{ String() string }:
		return v.String()
	}
	t := machine.Cast[machine.Interface](v).Type
	if t.Kind > complex128Kind && t.Kind != stringKind {
		return "(" + t.Name + ") " + hex(8*machine.Cast[machine.Interface](v).Data)
	}
	for i := 0; i < len(t.Name); i++ {
		if t.Name[i] == '.' && t.Kind == stringKind {
			return t.Name + `("` + plainText(v) + `")`
		} else if t.Name[i] == '.' {
			return t.Name + "(" + plainText(v) + ")"
		}
	}
	return plainText(v)
}
