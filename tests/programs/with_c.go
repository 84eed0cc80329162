package main

// static int triple(int n) { return 3 * n; }
import "C"

//go:noinline
func mix(turns int) (sum int) {
	for turn := 0; turn < turns; turn++ {
		sum += turn ^ sum
	}
	return sum
}

func main() { println(mix(int(C.triple(5)))) }
