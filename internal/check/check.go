// Package check holds the rules that look at the stack, as rows of one table, and puts outcomes into words.
package check

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Check is one rule. It has Run if it looks at the whole stack, and Words if it is the kind of some causes of an outcome.
type Check struct {
	ID        string
	Severity  Severity // unless Doc names another
	Collector string   // it runs only while this one is on; empty for always
	Doc       string   // when Run finds something
	Reads     []string // the parts that Run needs, besides those of outage.Parts
	Whole     bool     // what Run finds keeps the stack from being whole, and so does a part of Reads that is not read
	Run       func(*run)

	CauseDoc string
	Words    []wording // one for each type of cause; its weight gives the severity
	Merge    *merging  // nil if each cause has a finding of its own
}

// Table returns every check, in the order in which findings of one severity are shown.
func Table() []Check {
	return slices.Concat(
		sourceChecks(), quorumChecks(), hostChecks(), bootChecks(), unreadableChecks(), cephChecks(), systemChecks(), guestChecks(), haChecks(),
		backupChecks(), pbsChecks(), storageChecks(), nodeChecks(), redundancyChecks(), gameChecks(),
		lossChecks(), dataLossChecks(), planChecks(),
	)
}

// Options say what may be shown, and what counts.
type Options struct {
	// Enabled says whether the named collector is on. What only a disabled
	// collector would export is left out of the findings too.
	Enabled  func(collector string) bool
	PodNames bool // findings may name single pods
	outage.Terms
	// BootedAfter has hosts, as --host takes them, that count as missing until they have booted after a time.
	BootedAfter map[string]time.Time
}

// run gathers the findings about one snapshot.
type run struct {
	*stack.Snapshot
	Options
	placed map[*kube.Node]*placement.Node // empty without placement
	losses []*outage.Outcome              // of each host alone; empty unless the whole stack is looked at
	model  *outage.Model

	outcome   *outage.Outcome // nil unless its causes are worded
	wholeOnly bool            // the question is whether the stack is whole
	noFixes   bool            // only the messages are wanted, so a fix that takes a search is left out
	check     *Check
	findings  []Finding
}

func newRun(model *outage.Model, options Options) *run {
	return &run{Snapshot: model.Snapshot(), Options: options, model: model, findings: []Finding{}}
}

// Stack looks at the whole stack, and returns the findings from the worst. Losses is
// the loss of each host alone. Without those it finds only what is wrong now.
func Stack(model *outage.Model, options Options, losses []*outage.Outcome) []Finding {
	r := newRun(model, options)
	r.placed = r.Placement.ByNode()
	r.losses = losses
	for _, c := range Table() {
		if c.Run != nil && (c.Collector == "" || r.Enabled(c.Collector)) {
			r.check = &c
			c.Run(r)
		}
	}
	return r.sorted()
}

// sorted returns the findings from the worst.
func (r *run) sorted() []Finding {
	slices.SortStableFunc(r.findings, func(a, b Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return r.findings
}

// add makes a finding with the severity of the check.
func (r *run) add(subject Subject, message, fix prose.Text) {
	r.addAs(r.check.Severity, subject, message, fix)
}

func (r *run) addAs(severity Severity, subject Subject, message, fix prose.Text) {
	f := Finding{Severity: severity, Check: r.check.ID, Subject: subject, Message: message, Fix: fix}
	f.Accepted = r.Accepts(f.Key())
	if !r.PodNames {
		f.Pod = ""
	}
	r.findings = append(r.findings, f)
}

// say writes a sentence. See prose.Format for how it keeps names and commands.
func say(format string, args ...any) prose.Text { return prose.Format(format, args...) }

// Reads returns the parts that the checks of the whole stack need.
func Reads() []string {
	parts := outage.Parts()
	for _, c := range Table() {
		parts = append(parts, c.Reads...)
	}
	return parts
}
