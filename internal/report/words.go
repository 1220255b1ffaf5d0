package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

const (
	unitByte = "byte"
	unitCore = "core"
	// maxNames is the longest list that a sentence spells out.
	maxNames = 6
)

// Quantity writes an amount in a unit of kube.Unit, or "unknown".
func Quantity(amount maybe.Float, unit string) string {
	value := amount.Value
	switch {
	case !amount.Known:
		return "unknown"
	case unit == unitCore && value == 1:
		return "1 core"
	case unit == unitCore:
		return decimal(value, 3) + " cores"
	case unit != unitByte:
		return decimal(value, 0)
	}
	prefixes := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for len(prefixes) > 1 && math.Abs(value) >= 1024 {
		value, prefixes = value/1024, prefixes[1:]
	}
	if math.Abs(value) >= 100 {
		return decimal(value, 0) + " " + prefixes[0]
	}
	return decimal(value, 1) + " " + prefixes[0]
}

// decimal writes at most so many places, and no trailing zeros.
func decimal(value float64, places int) string {
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
}

// Percent writes a ratio, or "unknown".
func Percent(ratio maybe.Float) string {
	if !ratio.Known {
		return "unknown"
	}
	return decimal(100*ratio.Value, 0) + "%"
}

// Plural writes a count of a noun whose plural ends in s.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Explained puts the reason why a node is unmatched into words.
func (w Word) Explained() string {
	switch placement.Reason(w) {
	case placement.NotFound:
		return "no guest matches, which is normal for bare metal"
	case placement.Ambiguous:
		return "several guests match, or another node claims the same one"
	case placement.UUIDMismatch:
		return "the guest with its VMID or name has another UUID"
	case placement.Pending:
		return "the guest configs are still being looked up"
	case placement.HostUnreachable:
		return "a host or source that could tell is down"
	}
	return string(w)
}

// join writes "a, b and c", and counts the end of a long list.
func join(names []string, conjunction string) string {
	last := len(names) - 1
	switch {
	case len(names) > maxNames:
		return fmt.Sprintf("%s %s %d more", strings.Join(names[:maxNames-1], ", "), conjunction, len(names)-maxNames+1)
	case len(names) > 1:
		return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
	}
	return strings.Join(names, "")
}

func capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

func stop(s string) string { return strings.TrimRight(s, ". \n") + "." }

func sentence(s string) string { return capital(stop(s)) }

// commands reports whether r tells a display to do something, and is not text.
func commands(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Printable replaces control characters, bidi overrides and invalid UTF-8, so
// that s can do nothing but be read. Tabs and line ends become spaces.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case commands(r):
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
