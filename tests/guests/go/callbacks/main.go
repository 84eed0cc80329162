// Go calls C, which calls Go, whose stack grows and which parks and panics meanwhile.
package main

// void through_c(int panics);
// void from_thread(void);
import "C"

import (
	"guests/known"
	"runtime"
)

//go:noinline
func descend(depth int) int {
	var frame [40]int
	if depth == 0 {
		runtime.Gosched()
		known.Work(49)
		return 0
	}
	frame[depth%40] = descend(depth - 1)
	return frame[0]
}

//export callback
func callback(panics C.int) { called(panics != 0) }

//go:noinline
func called(panics bool) {
	descend(200)
	if panics {
		panic("through C")
	}
}

//go:noinline
func calls(panics C.int) {
	defer known.Work(49)
	defer func() { recover() }()
	C.through_c(panics)
}

func main() {
	for _, panics := range []C.int{0, 1, 0} {
		calls(panics)
		known.Other(49)
	}
	C.from_thread()
}
