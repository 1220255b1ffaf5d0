package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Answer is the verdict on an outcome.
type Answer string

// The answers.
const (
	Yes     Answer = "yes"
	AtACost Answer = "cost"
	No      Answer = "no"
	Unknown Answer = "unknown"
)

// Answers returns every Answer, in the order of the alphabet.
func Answers() []Answer { return []Answer{AtACost, No, Unknown, Yes} }

// Terms are what somebody asks of an answer.
type Terms struct {
	Strict bool // any gap makes the answer unknown, whatever it could hide
	// Accept names the causes that do not count. A label that a key leaves empty matches any value.
	Accept []Key
}

// Accepts reports whether a cause or a finding with the key does not count.
func (t Terms) Accepts(key Key) bool {
	return slices.ContainsFunc(t.Accept, func(accepted Key) bool { return accepted.Kind == key.Kind && accepted.Covers(key.Subject) })
}

// Open returns the causes that count against the answer: every harm, cost and gap that is not accepted.
func (o *Outcome) Open() []Cause {
	return slices.DeleteFunc(slices.Clone(o.Causes), func(c Cause) bool { return c.Weight() == Note || o.Terms.Accepts(c.Key()) })
}

// weigh returns the worst that is known, the worst that a gap can hide, and whether there is any gap.
func (o *Outcome) weigh() (known, hidden Weight, anyGap bool) {
	for _, c := range o.Open() {
		if c.Weight() == Gap {
			hidden = max(hidden, o.Hides(c))
			anyGap = true
		} else {
			known = max(known, c.Weight())
		}
	}
	return known, hidden, anyGap
}

// Answer is unknown whenever a gap could make it worse than what is known.
func (o *Outcome) Answer() Answer {
	switch known, hidden, anyGap := o.weigh(); {
	case known == Harm:
		return No
	case hidden > known, anyGap && o.Terms.Strict:
		return Unknown
	case known == Cost:
		return AtACost
	}
	return Yes
}

// Safe is yes for the answer yes, no if a harm or a cost is known, and else unknown.
func (o *Outcome) Safe() maybe.Bool {
	if known, _, _ := o.weigh(); known > Note {
		return maybe.No
	}
	if o.Answer() == Yes {
		return maybe.Yes
	}
	return maybe.Unknown
}

// GapWords returns the label what of each gap among the causes, once, in their order.
func GapWords(causes []Cause) []string {
	words := []string{}
	for _, c := range causes {
		if c.Weight() == Gap && !slices.Contains(words, c.Key().What) {
			words = append(words, c.Key().What)
		}
	}
	return words
}
