// Goroutines that only preemption can stop, while others keep the collector busy.
package main

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func (t *tree) size() int {
	if t == nil {
		return 0
	}
	return 1 + t.left.size() + t.right.size()
}

func main() {
	runtime.GOMAXPROCS(2)
	var done int32
	for spinner := 0; spinner < 2; spinner++ {
		go func() {
			for atomic.LoadInt32(&done) == 0 {
			}
		}()
	}
	sizes := make(chan int)
	for depth := 12; depth < 16; depth++ {
		go func(depth int) {
			grown := grow(depth)
			runtime.GC()
			sizes <- grown.size()
		}(depth)
	}
	fmt.Println(<-sizes + <-sizes + <-sizes + <-sizes)
	atomic.StoreInt32(&done, 1)

	defer func() { fmt.Println(recover()) }()
	var missing *tree
	fmt.Println(missing.left)
}
