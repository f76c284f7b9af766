package plugin

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzSplitWords checks that quoting the words of a line gives a line with the same words.
func FuzzSplitWords(f *testing.F) {
	f.Add(`a 'b c' "d\"e" f\ g "" h#i`)
	f.Add(`'unclosed`)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := splitWords(line)
		if err != nil || !utf8.ValidString(line) {
			return
		}
		var quoted []string
		for _, word := range words {
			quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
		}
		if again, err := splitWords(strings.Join(quoted, " ")); err != nil || !slices.Equal(again, words) {
			t.Errorf("%q splits into %q, but quoted into %q: %v", line, words, again, err)
		}
	})
}
