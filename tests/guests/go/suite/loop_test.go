//go:build go1.24

package suite

import (
	"guests/known"
	"os"
	"testing"
)

func BenchmarkLoop(b *testing.B) {
	prepare()
	for b.Loop() {
		known.Work(499)
	}
	prepare()
}

func BenchmarkLoopCounted(b *testing.B) {
	iterations := 0
	for b.Loop() {
		if iterations++; iterations == 1 {
			known.Other(1000)
		}
		known.Work(499)
	}
	if iterations != b.N || os.Getenv("BREAK") != "" {
		b.Fatal("b.N is", b.N, "after", iterations)
	}
}

func BenchmarkLoopPaused(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		prepare()
		b.StartTimer()
		known.Work(499)
	}
}
