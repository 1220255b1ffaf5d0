package expo

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// Text is the text format, version 0.0.4.
type Text struct{}

// appendPair ends with a comma, which appendSample turns into the last brace.
func (Text) appendPair(out []byte, name, value string) []byte {
	out = append(append(out, name...), `="`...)
	return append(appendEscaped(out, value, true), `",`...)
}

func (Text) appendHead(out []byte, _ *Writer, m *Metric) []byte {
	out = appendEscaped(fmt.Appendf(out, "# HELP %s ", m.Name), m.Help, false)
	return fmt.Appendf(out, "\n# TYPE %s %s\n", m.Name, strings.ToLower(m.Type.String()))
}

func (Text) appendSample(out []byte, w *Writer, m *Metric, labels []pairID, value float64) []byte {
	out = append(append(out, m.Name...), '{')
	for _, id := range labels {
		out = append(out, w.encoded(id)...)
	}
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
