package store

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// shape is what an API type's tags say of its JSON and its protobuf.
type shape struct {
	kind    shapeKind
	goType  reflect.Type
	element *shape             // of a list or a map
	members map[string]*member // of a struct, by their keys in JSON
}

type shapeKind uint8

const (
	unknownShape shapeKind = iota
	stringShape
	boolShape
	intShape
	listShape
	mapShape
	structShape
	quantityShape
	timeShape
	customShape // any other customMessage
)

// customMessage is a type that has a JSON form of its own, such as intstr.IntOrString.
type customMessage interface {
	json.Unmarshaler
	Marshal() ([]byte, error)
}

// member is one field of a struct.
type member struct {
	shape      *shape
	number     protowire.Number   // 0 if protobuf leaves it out, as it does kind and apiVersion
	embeddedIn []protowire.Number // the messages around it that JSON does not show, outermost first
	bit        uint64             // for a set of its struct's members
}

// shapeOf takes a type that does not contain itself.
func shapeOf(t reflect.Type) *shape {
	s := &shape{goType: t}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return shapeOf(t.Elem())
	case t == reflect.TypeFor[resource.Quantity]():
		s.kind = quantityShape
	case t == reflect.TypeFor[metav1.Time]():
		s.kind = timeShape
	case reflect.PointerTo(t).Implements(reflect.TypeFor[customMessage]()):
		s.kind = customShape
	case kind == reflect.String:
		s.kind = stringShape
	case kind == reflect.Bool:
		s.kind = boolShape
	case kind == reflect.Int32, kind == reflect.Int64:
		s.kind = intShape
	case kind == reflect.Slice:
		s.kind, s.element = listShape, shapeOf(t.Elem())
	case kind == reflect.Map:
		s.kind, s.element = mapShape, shapeOf(t.Elem())
	case kind == reflect.Struct:
		s.kind, s.members = structShape, map[string]*member{}
		s.addMembers(t, nil)
	}
	return s
}

func (s *shape) addMembers(t reflect.Type, embeddedIn []protowire.Number) {
	for field := range t.Fields() {
		// The tags are like `json:"name,omitempty" protobuf:"bytes,1,opt,name=name"`.
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		number := 0
		if tag := strings.Split(field.Tag.Get("protobuf"), ","); len(tag) > 1 {
			number, _ = strconv.Atoi(tag[1])
		}
		if field.Anonymous && key == "" {
			s.addMembers(field.Type, append(slices.Clip(embeddedIn), protowire.Number(number)))
			continue
		}
		m := &member{shape: shapeOf(field.Type), number: protowire.Number(number), embeddedIn: embeddedIn, bit: 1 << (len(s.members) % 64)}
		if slices.Contains(embeddedIn, 0) {
			m.number = 0
		}
		s.members[key] = m
	}
}

// hasInAnotherCase reports whether encoding/json, which ignores case, would take an unknown key for a member.
func (s *shape) hasInAnotherCase(key []byte) bool {
	for known := range s.members {
		if strings.EqualFold(known, string(key)) {
			return true
		}
	}
	return false
}
