// Package loose decodes Proxmox's JSON, in which any number or boolean can
// arrive as a string, and any string as a number.
package loose

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"unicode/utf8"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Number is a number or a boolean. It is unknown if absent, null or "".
type Number struct{ maybe.Float }

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(data []byte) error {
	if whole, ok := ParseWhole(data); ok {
		n.Float = maybe.Of(whole)
		return nil
	}
	switch text := bytes.Trim(data, `"`); string(text) {
	case "", "null", "U":
		n.Float = maybe.Float{}
	case "true":
		n.Float = maybe.Of(1)
	case "false":
		n.Float = maybe.Of(0)
	default:
		v, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return &json.UnmarshalTypeError{Value: fmt.Sprintf("%.40s", data), Type: reflect.TypeFor[float64]()}
		}
		n.Float = maybe.Of(v)
	}
	return nil
}

// ParseWhole reads 1 to 15 digits, which a float64 holds exactly. Most readings are such, and strconv.ParseFloat takes thrice as long.
func ParseWhole[T string | []byte](text T) (float64, bool) {
	if len(text) == 0 || len(text) > 15 {
		return 0, false
	}
	var whole int64
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		whole = 10*whole + int64(digit)
	}
	return float64(whole), true
}

// True reports whether n is known and not 0.
func (n Number) True() bool { return n.Value() != 0 }

// Int returns n, or 0 if it is unknown.
func (n Number) Int() int { return int(n.Value()) }

// Text is a string or the text of a scalar. Anything else is empty.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		// Most text has no escapes, and a second decoder for each string adds up.
		if text := data[1 : len(data)-1]; bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
			*t = Text(text)
			return nil
		}
		return json.Unmarshal(data, (*string)(t))
	case '{', '[', 'n':
		*t = ""
	default:
		*t = Text(data)
	}
	return nil
}
