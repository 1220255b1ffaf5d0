package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Severity is how much a finding matters.
type Severity string

// The severities, from the worst.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// Rank is higher for a worse severity, and 0 for none.
func (s Severity) Rank() int { return slices.Index([]Severity{Info, Warning, Critical}, s) + 1 }

// The checks that the views name.
const (
	SourceDown  = string(outage.SourceDown)
	LossUnknown = string(outage.LossUnknown)
	NotChecked  = string(outage.NotChecked)
	LossGuests  = "loss_guests"
)

// Subject holds the labels that apply to a finding.
type Subject = stack.Subject

// Finding is one thing that is wrong or at risk. Programs should go by Check
// and Subject: the wording can change.
type Finding struct {
	Severity Severity   `json:"severity"`
	Check    string     `json:"check"`
	Message  prose.Text `json:"message"`
	Fix      prose.Text `json:"fix"`
	Accepted bool       `json:"accepted,omitempty"` // it counts against no verdict or exit status
	Subject
}

// Key returns what names the finding, and accepts it.
func (f *Finding) Key() outage.Key { return outage.Key{Kind: outage.Kind(f.Check), Subject: f.Subject} }

// Count returns the number of findings that are at least as bad as least, and not accepted.
func Count(findings []Finding, least Severity) int {
	n := 0
	for i := range findings {
		if findings[i].Severity.Rank() >= least.Rank() && !findings[i].Accepted {
			n++
		}
	}
	return n
}
