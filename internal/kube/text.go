package kube

import "strings"

// Other stands for the values of a free-text label that are past its cap.
const Other = "other"

const maxLabelLength = 128

// labelText makes free text fit for a label value.
func labelText(s string) string { return shared(clip(s, maxLabelLength)) }

// clip returns at most limit bytes of s, as valid UTF-8.
func clip(s string, limit int) string {
	if len(s) > limit {
		s = strings.Clone(s[:limit])
	}
	return strings.ToValidUTF8(s, "")
}
