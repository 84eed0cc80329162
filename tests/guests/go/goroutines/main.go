// Each function that main names calls known.Work a known number of times, while something happens to its goroutine.
// Whatever is outside those functions calls known.Other.
package main

import (
	"guests/known"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

var sink int

//go:noinline
func descend(depth int, atBottom func()) int {
	var frame [40]int
	frame[depth%40] = depth
	if depth == 0 {
		atBottom()
	} else {
		frame[0] += descend(depth-1, atBottom)
	}
	return frame[sink%40]
}

//go:noinline
func work() { known.Work(49) }

// Its own frame is too large for a new goroutine's stack.
//
//go:noinline
func grows() {
	var frame [20000]int
	frame[sink] = descend(600, work)
	work()
	sink = frame[sink+1]
}

//go:noinline
func shrinks() {
	descend(600, work)
	for i := 0; i < 6; i++ {
		runtime.GC()
		work()
	}
}

var garbage [64][]byte

// It helps the collector, and so comes to scan and shrink its own stack.
//
//go:noinline
func allocates() {
	for round := 0; round < 10; round++ {
		descend(600, work)
		for i := 0; i < 400; i++ {
			garbage[i%64] = make([]byte, 20000)
		}
		work()
	}
}

//go:noinline
func parks(ping, pong chan int) {
	for i := 0; i < 100; i++ {
		ping <- i
		work()
		<-pong
	}
}

// While it sleeps, another goroutine takes its thread for good.
//
//go:noinline
func moves() {
	for i := 0; i < 5; i++ {
		work()
		locked := make(chan bool)
		go func() {
			runtime.LockOSThread()
			known.Other(49)
			locked <- true
			select {}
		}()
		<-locked
	}
}

//go:noinline
func leaf(x int) int { return x*3 + 1 }

// Its loop never checks the stack, so only a signal can preempt it.
//
//go:noinline
func spins(n int) (x int) {
	for i := 0; i < n; i++ {
		x = leaf(x)
	}
	return
}

//go:noinline
func panics(pointer *int) {
	defer work()
	descend(50, func() { sink = *pointer })
}

//go:noinline
func catches() {
	defer func() { recover() }()
	panics(nil)
}

//go:noinline
func recovers() {
	defer work()
	defer func() { recover() }()
	descend(50, func() { panic("up") })
}

var group sync.WaitGroup

//go:noinline
func exits() {
	defer group.Done()
	defer work()
	runtime.Goexit()
}

//go:noinline
func other() {
	known.Other(49)
	group.Done()
}

func inGoroutines(count int, body func()) {
	for i := 0; i < count; i++ {
		group.Add(1)
		go func() {
			body()
			other()
		}()
	}
	group.Wait()
}

//go:noinline
func empty() {}

// The collector preempts several times in each cycle, so some signals come just as the last has been dealt with.
func pester() {
	var done int32
	go func() {
		for i := 0; i < 60; i++ {
			runtime.GC()
		}
		atomic.StoreInt32(&done, 1)
	}()
	calls := 0
	for ; atomic.LoadInt32(&done) == 0; calls += 4 {
		empty()
		empty()
		empty()
		empty()
	}
	os.Stdout.WriteString(strconv.Itoa(calls))
}

func main() {
	switch os.Args[1] {
	case "grows":
		inGoroutines(3, grows)
	case "shrinks":
		inGoroutines(1, shrinks)
	case "allocates":
		debug.SetGCPercent(10)
		inGoroutines(1, allocates)
	case "parks":
		inGoroutines(4, func() {
			ping, pong := make(chan int), make(chan int)
			go func() {
				for i := range ping {
					known.Other(49)
					pong <- i
				}
			}()
			parks(ping, pong)
		})
	case "moves":
		inGoroutines(1, moves)
	case "spins":
		var done int32
		go func() {
			for atomic.LoadInt32(&done) == 0 {
				known.Other(49)
				runtime.GC()
				time.Sleep(time.Millisecond)
			}
		}()
		inGoroutines(2, func() { spins(12000000) })
		atomic.StoreInt32(&done, 1)
	case "pestered":
		pester()
	case "panics":
		inGoroutines(3, catches)
	case "recovers":
		inGoroutines(3, recovers)
	case "exits":
		// Each goroutine gets the record of the one before it.
		for i := 0; i < 3; i++ {
			group.Add(1)
			go exits()
			group.Wait()
			group.Add(1)
			go other()
			group.Wait()
		}
	}
}
