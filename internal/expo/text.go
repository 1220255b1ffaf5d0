package expo

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Text is the text format, version 0.0.4.
type Text struct{}

// appendPair ends with a comma, which endLine turns into the last brace.
func (Text) appendPair(out []byte, name, value string) []byte {
	out = append(append(out, name...), `="`...)
	return append(appendEscaped(out, value, true), `",`...)
}

func (Text) appendHead(out []byte, _ *Writer, m *Metric) []byte {
	out = appendEscaped(fmt.Appendf(out, "# HELP %s ", m.Name), m.Help, false)
	return fmt.Appendf(out, "\n# TYPE %s %s\n", m.Name, strings.ToLower(m.Type.String()))
}

func (Text) appendSample(out []byte, w *Writer, m *Metric, labels []pairID, value float64) []byte {
	return endLine(startLine(out, w, m.Name, "", labels), value)
}

func (Text) appendHistogram(out []byte, w *Writer, m *Metric, labels []pairID, h Histogram) []byte {
	appendBucket := func(bound float64, count uint64) {
		out = append(startLine(out, w, m.Name, "_bucket", labels), `le="`...)
		out = append(appendValue(out, bound), `",`...)
		out = endLine(out, float64(count))
	}
	for i, bound := range m.bounds {
		appendBucket(bound, h.Buckets[i])
	}
	appendBucket(math.Inf(1), h.Count)
	out = endLine(startLine(out, w, m.Name, "_sum", labels), h.Sum)
	return endLine(startLine(out, w, m.Name, "_count", labels), float64(h.Count))
}

// startLine writes a sample's name and labels, and leaves the braces open.
func startLine(out []byte, w *Writer, name, suffix string, labels []pairID) []byte {
	out = append(append(append(out, name...), suffix...), '{')
	for _, id := range labels {
		out = append(out, w.encoded(id)...)
	}
	return out
}

// endLine closes the braces, or takes them away if they are empty, and writes the value.
func endLine(out []byte, value float64) []byte {
	if last := len(out) - 1; out[last] == ',' {
		out = append(out[:last], "} "...)
	} else {
		out[last] = ' '
	}
	return append(appendValue(out, value), '\n')
}

// appendValue writes what expfmt would. Most values are whole numbers, which need
// no search for the shortest digits.
func appendValue(out []byte, value float64) []byte {
	const firstWithExponent, firstInexact = 1e6, 1e15
	whole := int64(value)
	switch {
	case float64(whole) != value || value <= -firstWithExponent || value >= firstInexact:
		return strconv.AppendFloat(out, value, 'g', -1, 64)
	case value < firstWithExponent:
		return strconv.AppendInt(out, whole, 10)
	}
	// The first digit then moves in front of the point.
	start := len(out)
	out = strconv.AppendInt(append(out, 0), whole, 10)
	out[start], out[start+1] = out[start+1], '.'
	exponent := byte(len(out) - start - 2)
	out = bytes.TrimRight(bytes.TrimRight(out, "0"), ".")
	return append(out, 'e', '+', '0'+exponent/10, '0'+exponent%10)
}

func appendEscaped(out []byte, text string, quoted bool) []byte {
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			out = append(out, `\n`...)
		case b == '\\', b == '"' && quoted:
			out = append(out, '\\', b)
		default:
			out = append(out, b)
		}
	}
	return out
}
