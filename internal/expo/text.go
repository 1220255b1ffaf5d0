package expo

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Text is the text format, version 0.0.4.
type Text struct{}

// appendPair ends with a comma, which appendSample turns into the last brace.
func (Text) appendPair(out []byte, name, value string) []byte {
	out = append(append(out, name...), `="`...)
	return append(appendEscaped(out, value, "\\\n\""), `",`...)
}

func (Text) appendHead(out []byte, _ *Writer, m *Metric) []byte {
	out = appendEscaped(fmt.Appendf(out, "# HELP %s ", m.Name), m.Help, "\\\n")
	return fmt.Appendf(out, "\n# TYPE %s %s\n", m.Name, strings.ToLower(m.Type.String()))
}

func (Text) appendSample(out []byte, w *Writer, m *Metric, labels []pairID, value float64) []byte {
	out = append(append(out, m.Name...), '{')
	for _, id := range labels {
		out = append(out, w.encoded(m, id)...)
	}
	if last := len(out) - 1; out[last] == ',' {
		out = append(out[:last], "} "...)
	} else {
		out[last] = ' '
	}
	return append(appendValue(out, value), '\n')
}

// appendValue writes what expfmt would. Most values are small whole numbers,
// which need no search for the shortest digits.
func appendValue(out []byte, value float64) []byte {
	const firstWithExponent = 1e6
	if whole := int64(value); float64(whole) == value && math.Abs(value) < firstWithExponent {
		return strconv.AppendInt(out, whole, 10)
	}
	return strconv.AppendFloat(out, value, 'g', -1, 64)
}

// appendEscaped puts a backslash before each of the special bytes.
func appendEscaped(out []byte, text, special string) []byte {
	for {
		i := strings.IndexAny(text, special)
		if i < 0 {
			return append(out, text...)
		}
		escaped := text[i]
		if escaped == '\n' {
			escaped = 'n'
		}
		out, text = append(append(out, text[:i]...), '\\', escaped), text[i+1:]
	}
}
