package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"reflect"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/resource"
)

// maxDigits bounds both the digits of a quantity and its exponent. The API
// server accepts any, but 1e400 is no float64, and resource.Quantity would take
// hours to parse 1e-999999999.
const maxDigits = 30

var errAbsurdQuantity = errors.New("it has a quantity with more than " + strconv.Itoa(maxDigits) + " digits, or an exponent beyond that")

// checkQuantities fails if decoding o into a value like target would meet an
// absurd quantity. The same text is harmless as a label or a commit hash, so it
// spoils each in a copy, and sees whether the decoder then misses a quantity.
func (o Object) checkQuantities(target any) error {
	candidates := jsonWords
	if o.Protobuf {
		candidates = protobufQuantities
	}
	var spoiled []byte
	for offset, text := range candidates(o.Raw) {
		if !isAbsurd(text) {
			continue
		}
		if spoiled == nil {
			spoiled = bytes.Clone(o.Raw)
		}
		spoiled[offset] = 'x'
	}
	if spoiled == nil {
		return nil
	}
	err := Object{Raw: spoiled, Protobuf: o.Protobuf}.unmarshal(reflect.New(reflect.TypeOf(target).Elem()).Interface())
	// A number without quotes is no JSON once it is spoiled.
	if errors.Is(err, resource.ErrFormatWrong) || errors.As(err, new(*json.SyntaxError)) {
		return errAbsurdQuantity
	}
	return err
}

// isAbsurd reports whether text has the form of a quantity, and is past maxDigits.
func isAbsurd(text []byte) bool {
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		text = text[1:]
	}
	digits := 0
	for digits < len(text) && (isDigit(text[digits]) || text[digits] == '.') {
		digits++
	}
	suffix := text[digits:]
	if digits > maxDigits {
		return true
	}
	if len(suffix) < 2 || suffix[0] != 'e' && suffix[0] != 'E' {
		return false
	}
	exponent := 0
	for _, c := range bytes.TrimLeft(suffix[1:], "+-") {
		if !isDigit(c) {
			return false
		}
		exponent = min(10*exponent+int(c-'0'), maxDigits+1)
	}
	return exponent > maxDigits
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// jsonWords yields each run of the characters that quantities have, and its offset.
func jsonWords(raw []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start := 0
		for i, c := range raw {
			if isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '.' || c == '+' || c == '-' {
				continue
			}
			if i > start && !yield(start, raw[start:i]) {
				return
			}
			start = i + 1
		}
	}
}

// protobufQuantities yields all that could be the text of a resource.Quantity,
// which is its field 1, and its offset.
func protobufQuantities(raw []byte) iter.Seq2[int, []byte] {
	const tag = 1<<3 | byte(protowire.BytesType)
	return func(yield func(int, []byte) bool) {
		for i, c := range raw {
			if c != tag {
				continue
			}
			text, size := protowire.ConsumeBytes(raw[i+1:])
			if size > 0 && !yield(i+1+size-len(text), text) {
				return
			}
		}
	}
}
