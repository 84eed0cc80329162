package main

import "testing"

var kept int

func BenchmarkSlug(b *testing.B) {
	for i := 0; i < b.N; i++ {
		kept = len(Slug("Counting Instructions For Fun And Profit"))
	}
}

func BenchmarkWords(b *testing.B) {
	slug := Slug("Counting Instructions For Fun And Profit")
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		kept = Words(slug)
	}
}
