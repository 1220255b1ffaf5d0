package kube

import (
	"slices"
	"strconv"
	"strings"
	"unique"
)

// Labels are an object's labels. Objects with the same ones share them, and compare equal.
type Labels struct {
	text unique.Handle[string] // keys and values in turn, each ended by labelEnd
}

const labelEnd = "\x00"

// NewLabels returns the labels of a map.
func NewLabels(labels map[string]string) Labels {
	keys := make([]string, 0, 16)
	for key := range labels {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	text := make([]byte, 0, 512)
	for _, key := range keys {
		text = appendLabel(text, key, labels[key])
	}
	return labelsOf(text)
}

func appendLabel(text []byte, key, value string) []byte {
	for _, part := range [...]string{key, labelEnd, value, labelEnd} {
		text = append(text, part...)
	}
	return text
}

func labelsOf(text []byte) Labels {
	if len(text) == 0 {
		return Labels{}
	}
	return Labels{unique.Make(string(text))}
}

// All yields the labels, by key.
func (l Labels) All(yield func(key, value string) bool) {
	if l == (Labels{}) {
		return
	}
	var key, value string
	for rest := l.text.Value(); rest != ""; {
		key, rest, _ = strings.Cut(rest, labelEnd)
		value, rest, _ = strings.Cut(rest, labelEnd)
		if !yield(key, value) {
			return
		}
	}
}

// Get returns a label's value, and whether there is such a label.
func (l Labels) Get(key string) (string, bool) {
	for k, value := range l.All {
		if k == key {
			return value, true
		}
	}
	return "", false
}

// Only returns the labels whose keys are in a set.
func (l Labels) Only(keys map[string]bool) Labels {
	text := make([]byte, 0, 512)
	for key, value := range l.All {
		if keys[key] {
			text = appendLabel(text, key, value)
		}
	}
	return labelsOf(text)
}

// Requirement is one expression of a label selector or a node selector.
type Requirement struct {
	Key, Operator string
	Values        []string
}

// In is the operator that a plain "key: value" stands for.
const In = "In"

// Accepts reports whether a label, or its absence, meets the requirement.
func (r *Requirement) Accepts(value string, present bool) bool {
	switch r.Operator {
	case In:
		return present && slices.Contains(r.Values, value)
	case "NotIn":
		return !present || !slices.Contains(r.Values, value)
	case "Exists":
		return present
	case "DoesNotExist":
		return !present
	}
	if len(r.Values) != 1 {
		return false
	}
	have, haveErr := strconv.ParseInt(value, 10, 64)
	bound, boundErr := strconv.ParseInt(r.Values[0], 10, 64)
	return haveErr == nil && boundErr == nil && (r.Operator == "Gt" && have > bound || r.Operator == "Lt" && have < bound)
}

// Selector selects the labels that meet all its requirements. A nil one selects none.
type Selector struct{ Requirements []Requirement }

// Matches reports whether the selector selects the labels.
func (s *Selector) Matches(labels Labels) bool {
	if s == nil {
		return false
	}
	for i := range s.Requirements {
		if r := &s.Requirements[i]; !r.Accepts(labels.Get(r.Key)) {
			return false
		}
	}
	return true
}

// Required returns the one value that the selector requires of a label, or "".
func (s *Selector) Required(key string) string {
	if s == nil {
		return ""
	}
	for _, r := range s.Requirements {
		if r.Key == key && r.Operator == In && len(r.Values) == 1 {
			return r.Values[0]
		}
	}
	return ""
}

// Includes reports whether l has every label of other, with the same value.
func (l Labels) Includes(other Labels) bool {
	for key, want := range other.All {
		if value, ok := l.Get(key); !ok || value != want {
			return false
		}
	}
	return true
}
