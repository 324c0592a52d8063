//go:build go1.25

package main

import (
	"iter"
	"os"
	"runtime/trace"
	"time"
)

func init() { programs["flight"] = flight }

// flight uses coroutines, and writes a flight recorder's snapshot to $SNAPSHOT.
func flight(rounds int) {
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: time.Second})
	check(recorder.Start())
	mixed(rounds)
	next, stop := iter.Pull(func(yield func(int) bool) {
		for i := 0; yield(i); i++ {
		}
	})
	for i := 0; i < 5; i++ {
		next()
	}
	stop()
	file, err := os.Create(os.Getenv("SNAPSHOT"))
	check(err)
	_, err = recorder.WriteTo(file)
	check(err)
	recorder.Stop()
}
