package main

import "unicode"

// Slug returns the title in lower case, with a dash for all but letters and digits.
func Slug(title string) string {
	slug := ""
	for _, c := range title {
		slug += string(plain(c))
	}
	return slug
}

func plain(c rune) rune {
	if unicode.IsLetter(c) || unicode.IsDigit(c) {
		return unicode.ToLower(c)
	}
	return '-'
}

// Words counts the words of a slug.
func Words(slug string) int {
	words := 1
	for i := 0; i < len(slug); i++ {
		if slug[i] == '-' {
			words++
		}
	}
	return words
}
