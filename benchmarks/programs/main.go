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

func yield() {
	start(100, func() {
		for range n / 50 {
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

func main() {
	program := map[string]func(){
		"pingpong": pingpong, "spawn": spawn, "park": park, "yield": yield, "select": selects,
	}[os.Args[1]]
	began := time.Now()
	program()
	fmt.Println(time.Since(began).Nanoseconds())
}
