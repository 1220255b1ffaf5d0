package store

import (
	"reflect"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/pvestack/pvestack_exporter/internal/kube/jsonscan"
)

// transcoder rewrites the JSON of the API type T as protobuf, which is much cheaper to prune and
// to decode. It checks each value against T, and leaves any object that is out of the ordinary to encoding/json.
type transcoder[T any] struct {
	shape  *shape // nil until the first JSON
	buffer []byte
}

// transcode returns o as protobuf, which is good until the next call, or else o as it is.
func (t *transcoder[T]) transcode(o Object) Object {
	if o.Protobuf {
		return o
	}
	if t.shape == nil {
		t.shape = shapeOf(reflect.TypeFor[T]())
	}
	in := jsonscan.New(o.Raw)
	t.buffer = t.shape.appendFields(t.buffer[:0], in)
	if !in.AtEnd() || !in.OK() {
		return o
	}
	return Object{Raw: t.buffer, Protobuf: true}
}

// Field numbers of protobuf's map entries, and of apimachinery's generated.proto files.
const (
	entryKey, entryValue = 1, 2
	quantityText         = 1
	timeSeconds          = 1
)

// appendField appends the value that comes next as the field with this number.
func (s *shape) appendField(out []byte, number protowire.Number, in *jsonscan.Scanner) []byte {
	switch s.kind {
	case stringShape:
		return appendBytes(out, number, in.String())
	case boolShape:
		word := string(in.Value())
		if word != "true" && word != "false" {
			in.GiveUp()
		}
		return appendVarint(out, number, protowire.EncodeBool(word == "true"))
	case intShape:
		n, err := strconv.ParseInt(string(in.Value()), 10, s.goType.Bits())
		if err != nil {
			in.GiveUp()
		}
		return appendVarint(out, number, uint64(n))
	case listShape:
		in.Elements(func() { out = s.element.appendField(out, number, in) })
		return out
	case mapShape:
		in.Members(func(key []byte) {
			entry, start := beginMessage(out, number)
			entry = s.element.appendField(appendBytes(entry, entryKey, key), entryValue, in)
			out = endMessage(entry, start)
		})
		return out
	}
	out, start := beginMessage(out, number)
	return endMessage(s.appendFields(out, in), start)
}

// appendFields appends the content of the value that comes next, which is a message in protobuf.
func (s *shape) appendFields(out []byte, in *jsonscan.Scanner) []byte {
	switch s.kind {
	case structShape:
		return s.appendMembers(out, in)
	case quantityShape:
		return appendQuantity(out, in)
	case timeShape:
		// Protobuf has whole seconds, and no zero time.
		t, err := time.Parse(time.RFC3339, string(in.String()))
		if err == nil && t.Nanosecond() == 0 && !t.IsZero() {
			return appendVarint(out, timeSeconds, uint64(t.Unix()))
		}
	case customShape:
		value := reflect.New(s.goType).Interface().(customMessage)
		if text := in.Value(); in.OK() && value.UnmarshalJSON(text) == nil {
			if message, err := value.Marshal(); err == nil {
				return append(out, message...)
			}
		}
	}
	in.GiveUp()
	return out
}

func (s *shape) appendMembers(out []byte, in *jsonscan.Scanner) []byte {
	var seen uint64
	in.Members(func(key []byte) {
		m := s.members[string(key)]
		switch {
		case m == nil && s.hasInAnotherCase(key), m != nil && seen&m.bit != 0:
			in.GiveUp() // encoding/json has rules of its own for these
			return
		case m == nil, in.Peek() == 'n': // an unknown key, or null
			in.Value()
		case m.number == 0:
			m.shape.appendField(out, 1, in) // only to check it
		default:
			out = m.appendWithin(out, m.embeddedIn, in)
		}
		if m != nil {
			seen |= m.bit
		}
	})
	return out
}

// appendWithin wraps the member in the messages that are inline in JSON. Protobuf merges those that repeat.
func (m *member) appendWithin(out []byte, messages []protowire.Number, in *jsonscan.Scanner) []byte {
	if len(messages) == 0 {
		return m.shape.appendField(out, m.number, in)
	}
	out, start := beginMessage(out, messages[0])
	return endMessage(m.appendWithin(out, messages[1:], in), start)
}

func appendQuantity(out []byte, in *jsonscan.Scanner) []byte {
	text := in.Value()
	if len(text) >= 2 && text[0] == '"' {
		text = text[1 : len(text)-1]
	}
	if isAbsurd(text) {
		in.GiveUp()
	} else if _, err := resource.ParseQuantity(string(text)); err != nil {
		in.GiveUp()
	}
	return appendBytes(out, quantityText, text)
}

func appendBytes(out []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(out, number, protowire.BytesType), content)
}

func appendVarint(out []byte, number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, number, protowire.VarintType), value)
}
