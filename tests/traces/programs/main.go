// Programs to trace. Usage: programs NAME SIZE TRACEFILE, where "-" records nothing.
// It prints the nanoseconds that the work took.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/trace"
	"strconv"
	"sync"
	"syscall"
	"time"
)

var programs = map[string]func(size int){
	"mixed": mixed, "pool": pool, "churn": churn, "rounds": rounds, "mutex": mostlyLocked,
}

var sink []byte

func main() {
	size, _ := strconv.Atoi(os.Args[2])
	if os.Args[3] != "-" {
		file, err := os.Create(os.Args[3])
		check(err)
		check(trace.Start(file))
		defer trace.Stop()
	}
	start := time.Now()
	programs[os.Args[1]](size)
	fmt.Println(time.Since(start).Nanoseconds())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

//go:noinline
func compute(steps int) (x uint64) {
	for i := 0; i < steps; i++ {
		x = x*6364136223846793005 + uint64(i)
	}
	return x
}

func parallel(n int, work func(int)) {
	var group sync.WaitGroup
	for i := 0; i < n; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			work(i)
		}()
	}
	group.Wait()
}

// mixed does a little of everything, in rounds of 300 ms, so that a few span generations.
func mixed(rounds int) {
	go func() { <-make(chan int) }()
	for round := 0; round < rounds; round++ {
		ctx, task := trace.NewTask(context.Background(), "round")
		trace.Log(ctx, "round", strconv.Itoa(round))
		var mutex sync.Mutex
		parallel(3, func(int) {
			defer trace.StartRegion(ctx, "nap").End()
			mutex.Lock()
			defer mutex.Unlock()
			syscall.Nanosleep(&syscall.Timespec{Nsec: 12e6}, nil)
			runtime.Gosched()
		})
		for i := 0; i < 4; i++ {
			sink = make([]byte, 1<<20)
		}
		task.End()
		time.Sleep(260 * time.Millisecond)
	}
}

func pool(jobs int) {
	queue := feed(make([]int, jobs), 8)
	parallel(4, func(int) {
		for range queue {
			compute(1_000_000)
		}
	})
}

// rounds alternates serial and parallel work of equal size.
func rounds(n int) {
	for round := 0; round < n; round++ {
		compute(4_000_000)
		parallel(4, func(int) { compute(1_000_000) })
	}
}

// mostlyLocked holds one mutex for four fifths of its work. With one P it seldom blocks.
func mostlyLocked(jobs int) {
	var mutex sync.Mutex
	parallel(8, func(int) {
		for i := 0; i < jobs/8; i++ {
			mutex.Lock()
			compute(100_000)
			mutex.Unlock()
			compute(25_000)
		}
	})
}

// churn makes many events quickly: about 100 bytes of trace for each unit of size.
func churn(size int) {
	parallel(8, func(int) {
		ping, pong := make(chan int), make(chan int)
		go func() {
			for range ping {
				pong <- 1
			}
		}()
		for i := 0; i < size/8; i++ {
			ping <- 1
			<-pong
			parallel(1, func(int) { sink = make([]byte, 256) })
			syscall.Close(-1)
		}
		close(ping)
	})
}
