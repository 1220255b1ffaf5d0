// Package check holds the rules that look at the stack, as rows of one table.
package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Check is one rule. It has Run if it looks at the whole stack, and Explain if
// it words some causes of an outcome.
type Check struct {
	ID        string
	Severity  Severity // unless Doc names another
	Collector string   // it runs only while this one is on; empty for always
	Doc       string   // when Run finds something
	Reads     []string // the parts that Run needs, besides those of outage.Parts
	Run       func(*run)

	Causes   []outage.Kind // their weight gives the severity
	CauseDoc string
	Explain  func(*run, *outage.Cause)
}

// Table returns every check, in the order in which findings of one severity are shown.
func Table() []Check {
	return slices.Concat(
		sourceChecks(), quorumChecks(), hostChecks(), unreadableChecks(), cephChecks(), wholeChecks(), systemChecks(), guestChecks(), haChecks(), backupChecks(), storageChecks(),
		nodeChecks(), gameChecks(), lossChecks(), planChecks(),
	)
}

// Options say what may be shown.
type Options struct {
	// Enabled says whether the named collector is on. What only a disabled
	// collector would export is left out of the findings too.
	Enabled  func(collector string) bool
	PodNames bool // findings may name single pods
	Terms
}

// run gathers the findings about one snapshot.
type run struct {
	*stack.Snapshot
	Options
	placed map[*kube.Node]*placement.Node // empty without placement
	losses []*outage.Outcome              // of each host alone; empty unless the whole stack is looked at

	outcome  *outage.Outcome // nil unless its causes are worded
	check    *Check
	cause    *outage.Cause // nil outside Explain
	findings []Finding
}

// Stack looks at the whole stack, and returns the findings from the worst.
func Stack(snapshot *stack.Snapshot, options Options) []Finding {
	return StackWith(snapshot, options, outage.EachHost(snapshot))
}

// StackWith is Stack for those who have the loss of each host already.
func StackWith(snapshot *stack.Snapshot, options Options, losses []*outage.Outcome) []Finding {
	r := &run{Snapshot: snapshot, Options: options, placed: snapshot.Placement.ByNode(), losses: losses}
	return r.each(func(c *Check) {
		if c.Run != nil && (c.Collector == "" || r.Enabled(c.Collector)) {
			c.Run(r)
		}
	})
}

// Outcome puts each cause of an outcome into words, whichever collectors are on.
func Outcome(snapshot *stack.Snapshot, options Options, o *outage.Outcome) []Finding {
	r := &run{Snapshot: snapshot, Options: options, outcome: o}
	return r.each(func(c *Check) {
		for _, r.cause = range o.Causes {
			if slices.Contains(c.Causes, r.cause.Kind) {
				c.Explain(r, r.cause)
			}
		}
	})
}

func (r *run) each(apply func(*Check)) []Finding {
	r.findings = []Finding{}
	for _, c := range Table() {
		r.check = &c
		apply(&c)
	}
	slices.SortStableFunc(r.findings, func(a, b Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	r.Accept.Mark(r.findings)
	return r.findings
}

// add makes a finding with the severity of the check or, if there is one, of the cause.
func (r *run) add(subject Subject, message, fix string) {
	severity := r.check.Severity
	if r.cause != nil {
		severity = severityOf(r.cause.Kind.Weight())
	}
	r.addAs(severity, subject, message, fix)
}

func (r *run) addAs(severity Severity, subject Subject, message, fix string) {
	r.findings = append(r.findings, Finding{Severity: severity, Check: r.check.ID, Subject: subject, Message: message, Fix: fix, cause: r.cause})
}

// Reads returns the parts that the checks of the whole stack need.
func Reads() []string {
	parts := outage.Parts()
	for _, c := range Table() {
		parts = append(parts, c.Reads...)
	}
	return parts
}
