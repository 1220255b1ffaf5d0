package loose

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// Row decodes one JSON value after another, as json.Unmarshal does. It is several
// times quicker for what the long lists hold: scalars with no space between them,
// for a struct that has only Numbers and Texts.
type Row[T any] struct {
	value  T
	fields [][]field // of value, by the length of their keys, which is quicker than a map; nil for any other type
}

type field struct {
	key string
	json.Unmarshaler
}

// NewRow returns a Row for values of type T.
func NewRow[T any]() *Row[T] {
	r := &Row[T]{}
	if value := reflect.ValueOf(&r.value).Elem(); value.Kind() == reflect.Struct {
		for key, target := range scalarFields(value) {
			for len(r.fields) <= len(key) {
				r.fields = append(r.fields, nil)
			}
			r.fields[len(key)] = append(r.fields[len(key)], field{key, target})
		}
	}
	return r
}

func scalarFields(value reflect.Value) map[string]json.Unmarshaler {
	fields := map[string]json.Unmarshaler{}
	for field, content := range value.Fields() {
		key := field.Tag.Get("json")
		switch {
		case field.Anonymous && key == "" && content.Kind() == reflect.Struct:
			inner := scalarFields(content)
			if inner == nil {
				return nil
			}
			maps.Copy(fields, inner)
		case isPlainKey([]byte(key)) && (field.Type == reflect.TypeFor[Number]() || field.Type == reflect.TypeFor[Text]()):
			fields[key] = content.Addr().Interface().(json.Unmarshaler)
		default:
			return nil
		}
	}
	return fields
}

// field returns the one with the key, or nil.
func (r *Row[T]) field(key []byte) json.Unmarshaler {
	if len(key) < len(r.fields) {
		for _, f := range r.fields[len(key)] {
			if f.key[0] == key[0] && f.key == string(key) {
				return f.Unmarshaler
			}
		}
	}
	return nil
}

// isPlainKey reports whether a key has no escape and no upper case, which json.Unmarshal would ignore.
func isPlainKey(key []byte) bool {
	return len(key) > 0 && !slices.ContainsFunc(key, func(b byte) bool { return (b < 'a' || b > 'z') && (b < '0' || b > '9') && b != '-' && b != '_' })
}

// Decode returns a value that is good until the next call.
func (r *Row[T]) Decode(data []byte) (*T, error) {
	var zero T
	r.value = zero
	if r.fields != nil && r.decodeScalars(data) {
		return &r.value, nil
	}
	r.value = zero
	return &r.value, json.Unmarshal(data, &r.value)
}

// decodeScalars reports false at anything that it is not sure of.
func (r *Row[T]) decodeScalars(data []byte) bool {
	for opening := byte('{'); len(data) > 2 && data[0] == opening && data[1] == '"'; opening = ',' {
		keyEnd := 2 + bytes.IndexByte(data[2:], '"')
		if keyEnd < 2 {
			return false
		}
		key, rest := data[2:keyEnd], data[keyEnd+1:]
		if len(rest) < 2 || rest[0] != ':' {
			return false
		}
		size := scalarSize(rest[1:])
		value, field := rest[1:][:size], r.field(key)
		data = rest[1+size:]
		if size == 0 || len(data) == 0 || field == nil && !isPlainKey(key) || field != nil && field.UnmarshalJSON(value) != nil {
			return false
		}
		if string(data) == "}" {
			return true
		}
	}
	return false
}

// scalarSize measures the string or number that data starts with, or returns 0.
func scalarSize(data []byte) int {
	if data[0] == '"' {
		return stringSize(data)
	}
	return max(0, slices.IndexFunc(data, func(b byte) bool { return (b < '0' || b > '9') && b != '.' && b != '-' && b != '+' && b != 'e' }))
}
