package words

import (
	"strings"
	"unicode"
)

// IsControl reports whether r tells a display to do something, and is not text.
func IsControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Printable replaces control characters, bidi overrides and invalid UTF-8, so
// that s can do nothing but be read. Tabs and line ends become spaces.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// PrintableLines is Printable for text whose line ends are its own.
func PrintableLines(s string) string {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}
