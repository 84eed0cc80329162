// Each iteration of these benchmarks calls known.Work(499), unless it says otherwise. known.Other is never timed.
package suite

import (
	"fmt"
	"guests/known"
	"os"
	"strconv"
	"testing"
)

var setUp, _ = strconv.Atoi(os.Getenv("SET_UP"))

func prepare() {
	known.Other(1000 + setUp*1000)
	for i := 0; i < setUp; i++ {
		kept = append(kept, make([]byte, i%500))
	}
}

func TestFails(t *testing.T) { t.Fatal("a test ran") }

func BenchmarkPlain(b *testing.B) {
	for i := 0; i < b.N; i++ {
		known.Work(499)
	}
}

func BenchmarkReset(b *testing.B) {
	prepare()
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		known.Work(499)
	}
}

func BenchmarkPaused(b *testing.B) {
	b.Cleanup(prepare)
	b.StopTimer()
	b.ResetTimer()
	known.Other(1000)
	b.StartTimer()
	for i := 0; i < b.N; i++ {
		b.StopTimer()
		prepare()
		b.StartTimer()
		known.Work(499)
	}
}

func BenchmarkParent(b *testing.B) {
	prepare()
	for _, size := range []int{1, 2} {
		b.Run(fmt.Sprint("size ", size), func(b *testing.B) {
			b.Run("leaf", BenchmarkPlain)
			b.Run("leaf", BenchmarkReset)
		})
	}
}

func BenchmarkParallel(b *testing.B) {
	prepare()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			known.Work(499)
		}
	})
}

//go:noinline
func long() (x int) {
	for i := 0; i < 2000000; i++ {
		x ^= i
	}
	return
}

// It runs for long enough to be preempted several times.
func BenchmarkLong(b *testing.B) {
	prepare()
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		long()
	}
}

var kept [][]byte
var garbage []*int

func BenchmarkCollected(b *testing.B) {
	for i := 0; i < b.N; i++ {
		garbage = make([]*int, 200000)
	}
}

func BenchmarkSkipped(b *testing.B) { b.Skip("not today") }

func BenchmarkBroken(b *testing.B) {
	if os.Getenv("BREAK") != "" && b.N > 1 {
		b.Fatal("broken")
	}
	BenchmarkPlain(b)
}
