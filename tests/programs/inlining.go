package main

func square(value int) int { return value * value }

//go:noinline
func sumOfSquares(count int) (sum int) {
	for index := 0; index < count; index++ {
		sum += square(index)
	}
	return sum
}

func main() { println(sumOfSquares(1000000)) }
