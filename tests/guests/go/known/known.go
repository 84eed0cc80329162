// Package known has functions whose cost no compiler can change.
package known

// Work takes 2n + 2 instructions.
func Work(n int)

// Other is the same, for work that must not be mistaken for the first's.
func Other(n int)
