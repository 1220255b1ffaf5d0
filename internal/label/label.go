// Package label bounds the free text that becomes label values.
package label

import (
	"strings"
	"unique"
)

// Other stands for the values of a free-text label that are past its cap.
const Other = "other"

const maxLabelLength = 128

// Text makes free text fit for a label value.
func Text(s string) string { return Shared(Clip(s, maxLabelLength)) }

// Clip returns at most limit bytes of s, as valid UTF-8.
func Clip(s string, limit int) string {
	if len(s) > limit {
		s = strings.Clone(s[:limit])
	}
	return strings.ToValidUTF8(s, "")
}

// Shared returns a copy of s that many records can have in common.
func Shared(s string) string {
	return unique.Make(s).Value()
}
