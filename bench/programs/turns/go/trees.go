// Four goroutines build trees and sort, which keeps the collector busy.
package main

import (
	"fmt"
	"sort"
)

const SPARE_STEPS = 0
const workers, rounds, size = 4, 10, 10000

type tree struct{ left, right *tree }

func planted()

func grow(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func (t *tree) size() int {
	if t.left == nil {
		return 1
	}
	return 1 + t.left.size() + t.right.size()
}

func work(results chan<- int) {
	for round := 0; round < rounds; round++ {
		for step := 0; step < SPARE_STEPS*7; step++ {
			planted()
		}
		values := make([]int, size)
		for index := range values {
			planted()
			values[index] = (index + round) * 7919 % 40009
		}
		sort.Ints(values)
		results <- grow(14).size() + values[7]
	}
}

func main() {
	results := make(chan int)
	for worker := 0; worker < workers; worker++ {
		go work(results)
	}
	total := 0
	for result := 0; result < workers*rounds; result++ {
		total += <-results
	}
	fmt.Println(total)
}
