// Allocation, garbage collection, maps and sorting.
package main

import (
	"fmt"
	"sort"
)

type tree struct{ left, right *tree }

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

func main() {
	total := 0
	for round := 0; round < 200; round++ {
		counts := map[int]int{}
		values := make([]int, 40000)
		for index := range values {
			values[index] = (index + round) * 7919 % 40009
			counts[values[index]&4095]++
		}
		sort.Ints(values)
		total += grow(15).size() + len(counts) + values[7]
	}
	fmt.Println(total)
}
