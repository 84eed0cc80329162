// Each frame clears its array with duffzero, and the stack is then moved by its frame pointers.
package main

//go:noinline
func deep(depth int) int {
	var numbers [20]int
	if depth == 0 {
		return 0
	}
	numbers[depth%20] = depth
	return deep(depth-1) + numbers[3]
}

func main() {
	for round := 0; round < 20000; round++ {
		deep(200)
	}
	done := make(chan int)
	go func() { done <- deep(100000) }()
	<-done
}
