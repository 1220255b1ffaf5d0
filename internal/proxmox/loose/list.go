package loose

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
)

// MaxRowSize is the limit on one row of a list, which is that of a file in /etc/pve.
const MaxRowSize = 1 << 20

// EachRow cuts a JSON list into its rows, from just after the opening bracket. It
// leaves it to visit to find fault with a row, which is good only during the call.
// A json.Decoder would take several times as long to find where each one ends.
func EachRow(list io.Reader, visit func(row []byte) error) error {
	rows := bufio.NewScanner(list)
	rows.Buffer(nil, MaxRowSize)
	rows.Split(splitRow)
	for first := true; rows.Scan(); first = false {
		token := rows.Bytes()
		row, last := bytes.Trim(token[:len(token)-1], space), token[len(token)-1] == ']'
		if first && last && len(row) == 0 {
			return nil
		}
		if err := visit(row); err != nil || last {
			return err
		}
	}
	return cmp.Or(rows.Err(), io.ErrUnexpectedEOF)
}

const space = " \t\r\n"

// splitRow finds a row and the comma or bracket that follows it.
func splitRow(data []byte, _ bool) (int, []byte, error) {
	if size := flatRowSize(data); size > 0 {
		return size + 1, data[:size+1], nil
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i += stringSize(data[i:]) - 1
		case '{', '[':
			depth++
		case '}':
			depth--
		case ']', ',':
			if depth <= 0 {
				return i + 1, data[:i+1], nil
			}
			if data[i] == ']' {
				depth--
			}
		}
	}
	return 0, nil, nil
}

// flatRowSize measures an object with no escape and nothing nested, if a comma follows it at once. Otherwise it
// returns 0. Nearly every row is such, and these searches are much quicker than a look at each byte.
func flatRowSize(data []byte) int {
	size := bytes.IndexByte(data, '}') + 1
	if size == 0 || size == len(data) || data[0] != '{' || data[size] != ',' {
		return 0
	}
	inside := data[1 : size-1]
	for _, special := range []byte(`{[]\`) {
		if bytes.IndexByte(inside, special) >= 0 {
			return 0
		}
	}
	if braceIsInString := bytes.Count(inside, []byte(`"`))%2 == 1; braceIsInString {
		return 0
	}
	return size
}

// stringSize measures the string that data starts with, quotes included. One with no end takes all of data.
func stringSize(data []byte) int {
	for i := 1; i < len(data); i++ {
		switch data[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(data)
}
