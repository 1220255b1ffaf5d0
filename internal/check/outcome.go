package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
)

// wording puts the causes of one type into words.
type wording struct {
	sample outage.Cause // the type's zero value
	takes  func(outage.Cause) bool
	word   func(*run, outage.Cause) (message, fix prose.Text)
}

// wordedBy returns the wording for the type of cause that a function takes.
func wordedBy[C outage.Cause](word func(*run, C) (message, fix prose.Text)) wording {
	var zero C
	return wording{
		sample: zero,
		takes: func(c outage.Cause) bool {
			_, ok := c.(C)
			return ok
		},
		word: func(r *run, c outage.Cause) (message, fix prose.Text) { return word(r, c.(C)) },
	}
}

// Outcome puts each cause of an outcome into words, whichever collectors are on.
func Outcome(model *outage.Model, options Options, o *outage.Outcome) []Finding {
	return Causes(model, options, o, o.Causes)
}

// Causes is Outcome for some of its causes.
func Causes(model *outage.Model, options Options, o *outage.Outcome, causes []outage.Cause) []Finding {
	return newRun(model, options).word(o, causes)
}

func (r *run) word(o *outage.Outcome, causes []outage.Cause) []Finding {
	r.outcome = o
	r.Terms = o.Terms
	r.addCauses(causes)
	return r.sorted()
}

// Obstacle says what does most to keep an answer from being yes. It is empty for a yes.
func Obstacle(model *outage.Model, options Options, o *outage.Outcome) prose.Text {
	open := o.Open()
	answer := o.Answer()
	if answer == outage.Yes {
		return nil
	}
	rank := func(c outage.Cause) int {
		switch {
		case c.Weight() != outage.Gap:
			return int(c.Weight())
		case answer == outage.Unknown: // the gaps decide it, so they come before all that is known
			return int(outage.Gap + o.Hides(c))
		}
		return 0
	}
	worst := rank(slices.MaxFunc(open, func(a, b outage.Cause) int { return rank(a) - rank(b) }))
	r := newRun(model, options)
	r.noFixes = true
	findings := r.word(o, slices.DeleteFunc(open, func(c outage.Cause) bool { return rank(c) < worst }))
	first := &findings[0]
	// Each system of game servers has a finding of its own, under one key.
	for _, f := range findings[1:] {
		if f.Key() == first.Key() {
			first.Message = prose.Sentences(first.Message, f.Message)
		}
	}
	return first.Message
}

func (r *run) addCauses(causes []outage.Cause) {
	byKind := map[outage.Kind][]outage.Cause{}
	for _, c := range causes {
		byKind[c.Key().Kind] = append(byKind[c.Key().Kind], c)
	}
	for _, row := range Table() {
		r.check = &row
		for _, c := range r.addMerged(byKind[outage.Kind(row.ID)]) {
			message, fix := row.Words[slices.IndexFunc(row.Words, func(w wording) bool { return w.takes(c) })].word(r, c)
			r.addAs(r.severityOf(c), c.Key().Subject, message, fix)
		}
	}
}

// severityOf gives a gap the severity of the worst that it can hide.
func (r *run) severityOf(c outage.Cause) Severity {
	weight := c.Weight()
	if weight == outage.Gap && r.outcome != nil {
		weight = r.outcome.Hides(c)
	}
	return severityOfWeight(weight)
}

func severityOfWeight(weight outage.Weight) Severity {
	switch weight {
	case outage.Note:
		return Info
	case outage.Cost:
		return Warning
	}
	return Critical
}

// eachLoss looks at the causes of one type in the loss of each host alone.
func eachLoss[C outage.Cause](look func(*run, C)) func(*run) {
	return func(r *run) {
		for _, o := range r.losses {
			for _, c := range o.Causes {
				if cause, ok := c.(C); ok {
					look(r, cause)
				}
			}
		}
	}
}

// atRisk reports each cause of one type as a risk of the whole stack, if it is worth it. Nil takes all.
func atRisk[C outage.Cause](word func(*run, C) (message, fix prose.Text), worthIt func(*run, C) bool) func(*run) {
	return eachLoss(func(r *run, c C) {
		if worthIt == nil || worthIt(r, c) {
			message, fix := word(r, c)
			r.add(c.Key().Subject, message, fix)
		}
	})
}
