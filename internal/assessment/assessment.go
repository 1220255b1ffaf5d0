// Package assessment holds the one result that scrapes, pages and JSON all show, and keeps it up to date.
package assessment

import (
	"sync"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Assessment is a snapshot, and the loss of each of its hosts. It must not be changed, and is safe for concurrent use.
type Assessment struct {
	Snapshot *stack.Snapshot
	Options  check.Options
	Losses   []*outage.Outcome // in the order of the placement's hosts; none without a placement
	Summary  *outage.Summary   // the same as counts, for a scrape

	model    *outage.Model // only to be forked
	findings func() []check.Finding
}

// New assesses a snapshot. It takes over from an earlier assessment, which may be nil, whatever provably still holds.
func New(snapshot *stack.Snapshot, options check.Options, earlier *Assessment) *Assessment {
	var model *outage.Model
	var earlierLosses []*outage.Outcome
	if earlier == nil || len(earlier.Losses) == 0 {
		model = outage.New(snapshot)
	} else {
		model = earlier.Model().For(snapshot)
		earlierLosses = earlier.Losses
	}
	a := &Assessment{Snapshot: snapshot, Options: options, Losses: model.EachHost(options.Terms, earlierLosses), model: model.Fork()}
	a.findings = sync.OnceValue(func() []check.Finding { return check.Stack(a.Model(), options, a.Losses) })
	a.Summary = outage.Summarize(snapshot.Time, a.Losses)
	if len(options.Accept) > 0 {
		a.Summary.Accepted = acceptedKeys(a.Findings())
	}
	return a
}

// Model returns a model of the snapshot for the caller's own questions. Its indexes are built already.
func (a *Assessment) Model() *outage.Model { return a.model.Fork() }

// Findings returns those about the whole stack, from the worst. Most exporters are never asked, so the first call works them out.
func (a *Assessment) Findings() []check.Finding { return a.findings() }

// LossOf returns the outcome of one host, or nil.
func (a *Assessment) LossOf(t outage.Target) *outage.Outcome {
	for _, o := range a.Losses {
		if o.Proxmox[0].Hosts[0] == t.Host {
			return o
		}
	}
	return nil
}

func acceptedKeys(findings []check.Finding) []outage.Key {
	var keys []outage.Key
	seen := map[outage.Key]bool{}
	for i := range findings {
		key := findings[i].Key()
		key.Pod = "" // there are no series for single pods
		if findings[i].Accepted && !seen[key] {
			seen[key] = true
			keys = append(keys, key)
		}
	}
	return keys
}

// maxSmall is the most guests and pods for which an assessment takes no time that a person notices.
const maxSmall = 5000

// Small reports whether the stack is so small that any request can have it assessed anew.
func (a *Assessment) Small() bool {
	guests, _, pods := a.size()
	return guests+pods <= maxSmall
}

func (a *Assessment) size() (guests, nodes, pods int) {
	for _, source := range a.Snapshot.Proxmox {
		if source.Last != nil {
			guests += len(source.Last.Guests)
		}
	}
	for _, source := range a.Snapshot.Kubernetes {
		nodes += len(source.Nodes)
		for i := range source.Nodes {
			if on := source.Nodes[i].Allocation; on != nil {
				pods += len(on.Pods)
			}
		}
	}
	return guests, nodes, pods
}
