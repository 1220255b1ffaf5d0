// Package words writes amounts, lists and untrusted text for people.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// The units that have a form of their own.
const (
	Byte = "byte"
	Core = "core"
)

// maxNames is the longest list that a sentence spells out.
const maxNames = 6

// Quantity writes an amount in a unit of kube.Unit, or "unknown".
func Quantity(amount maybe.Float, unit string) string {
	value := amount.Value()
	switch {
	case !amount.Known():
		return "unknown"
	case unit == Core && value == 1:
		return "1 core"
	case unit == Core:
		return Decimal(value, 3) + " cores"
	case unit != Byte:
		return Decimal(value, 0)
	}
	prefixes := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for len(prefixes) > 1 && math.Abs(value) >= 1024 {
		value, prefixes = value/1024, prefixes[1:]
	}
	if math.Abs(value) >= 100 {
		return Decimal(value, 0) + " " + prefixes[0]
	}
	return Decimal(value, 1) + " " + prefixes[0]
}

// Decimal writes at most so many places, and no trailing zeros.
func Decimal(value float64, places int) string {
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
}

// Percent writes a ratio, or "unknown".
func Percent(ratio maybe.Float) string {
	if !ratio.Known() {
		return "unknown"
	}
	return Decimal(100*ratio.Value(), 0) + "%"
}

// Duration writes a time span in its largest unit of which it has two, such as "40 days" or "90 minutes".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return Plural(int(d/day), "day")
	case d >= 2*time.Hour:
		return Plural(int(d/time.Hour), "hour")
	case d >= 2*time.Minute:
		return Plural(int(d/time.Minute), "minute")
	}
	return Plural(int(d/time.Second), "second")
}

// Plural writes a count of a noun whose plural ends in s.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Shorten returns how many items of a list a sentence spells out, and how many it only counts.
func Shorten(items int) (shown, more int) {
	if items > maxNames {
		return maxNames - 1, items - maxNames + 1
	}
	return items, 0
}

// Join writes "a, b and c", and counts the end of a long list.
func Join(names []string, conjunction string) string {
	last := len(names) - 1
	switch shown, more := Shorten(len(names)); {
	case more > 0:
		return fmt.Sprintf("%s %s %d more", strings.Join(names[:shown], ", "), conjunction, more)
	case len(names) > 1:
		return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
	}
	return strings.Join(names, "")
}

// Capital starts s with a capital letter.
func Capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

// FullStop ends s with one full stop.
func FullStop(s string) string { return strings.TrimRight(s, ". \n") + "." }

// Sentence is Capital and FullStop.
func Sentence(s string) string { return Capital(FullStop(s)) }
