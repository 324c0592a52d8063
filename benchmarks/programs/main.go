// The programs of speed.py in plain Go. Prints the nanoseconds that one of them took.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

const n = 1_000_000

type signal = chan struct{}

func pingpong() {
	ping, pong := make(signal), make(signal)
	go func() {
		for {
			<-ping
			pong <- struct{}{}
		}
	}()
	for range n {
		ping <- struct{}{}
		<-pong
	}
}

func start(count int, work func()) *sync.WaitGroup {
	var group sync.WaitGroup
	for range count {
		group.Add(1)
		go func() {
			work()
			group.Done()
		}()
	}
	return &group
}

func spawn() { start(n, func() {}).Wait() }

func park() {
	gate := make(signal)
	group := start(n, func() { <-gate })
	close(gate)
	group.Wait()
}

func yield(count int) {
	start(count, func() {
		for range 2 * n / count {
			runtime.Gosched()
		}
	}).Wait()
}

func selects() {
	ping, pong, never := make(signal), make(signal), make(signal)
	go func() {
		for {
			select {
			case <-ping:
			case <-never:
			}
			pong <- struct{}{}
		}
	}()
	for range n {
		ping <- struct{}{}
		select {
		case <-pong:
		case <-never:
		}
	}
}

func ring() {
	first := make(signal)
	last := first
	for range 9 {
		from, to := last, make(signal)
		go func() {
			for {
				to <- <-from
			}
		}()
		last = to
	}
	for range n / 5 {
		first <- struct{}{}
		<-last
	}
}

func waves() {
	for range n / 100 {
		start(100, func() {}).Wait()
	}
}

func node(depth int) {
	if depth < 19 {
		start(2, func() { node(depth + 1) }).Wait()
	}
}

func barrier() {
	wake, done := make(signal), make(signal)
	start(1000, func() {
		for {
			done <- <-wake
		}
	})
	for range 1000 {
		for range 1000 {
			wake <- struct{}{}
		}
		for range 1000 {
			<-done
		}
	}
}

func fanin() {
	a, b, c, d := make(signal), make(signal), make(signal), make(signal)
	for _, to := range []signal{a, b, c, d} {
		go func() {
			for {
				to <- struct{}{}
			}
		}()
	}
	for range n {
		select {
		case <-a:
		case <-b:
		case <-c:
		case <-d:
		}
	}
}

func pipeline() {
	raw, done := make(signal, 64), make(signal, 64)
	go func() {
		for {
			raw <- struct{}{}
		}
	}()
	go func() {
		for {
			done <- <-raw
		}
	}()
	for range n {
		<-done
	}
}

func main() {
	program := map[string]func(){
		"pingpong": pingpong,
		"ring":     ring,
		"spawn":    spawn,
		"waves":    waves,
		"tree":     func() { node(1) },
		"park":     park,
		"barrier":  barrier,
		"yield":    func() { yield(100) },
		"turns":    func() { yield(2) },
		"lone":     func() { yield(1) },
		"pipeline": pipeline,
		"select":   selects,
		"fanin":    fanin,
	}[os.Args[1]]
	began := time.Now()
	program()
	fmt.Println(time.Since(began).Nanoseconds())
}
