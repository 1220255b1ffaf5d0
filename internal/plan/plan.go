// Package plan works out the rounds that empty hosts, reboot them and bring them back, as typed
// actions. It runs nothing, and only the package shell turns actions into words and commands.
package plan

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Options say how to plan.
type Options struct {
	check.Options
	CopyDisks bool // also migrate the guests whose local disks must be copied in full
	Upgrade   bool // install each host's updates
	// TimeoutFactor multiplies the timeout of every step. 0 is taken as 1.
	TimeoutFactor float64
	// OnlyCosts, unless it is nil, has the only costs that a round may have. Any other blocks it.
	OnlyCosts []outage.Key
}

// Plan is how to reboot some hosts, one after another.
type Plan struct {
	Options  Options
	Snapshot *stack.Snapshot
	Possible maybe.Bool // for every round
	Rounds   []Round    // those that are possible first
}

// Round is the reboot of one host, worked out from the present state.
type Round struct {
	Target   outage.Target
	Name     string // of the host, as --host takes it; of the source if that has never been read
	Outcome  *outage.Outcome
	Findings []check.Finding // critical ones block it, and warnings are its costs
	Possible maybe.Bool
	Steps    []Step // none unless it is possible
}

// Step is one thing to do. Each can be done twice, and ends only once it has brought about its state.
type Step struct {
	Action  Action
	RunOn   string // a host; empty for anywhere
	Timeout time.Duration
	// Undoes is the number, from 1, of the step that this one takes back. It is 0 for a step that takes none back.
	Undoes int
}

// New plans the reboot of the named hosts, or of all. A name is HOST or CLUSTER/HOST.
func New(ctx context.Context, model *outage.Model, options Options, names ...string) (*Plan, error) {
	snapshot := model.Snapshot()
	switch {
	case len(snapshot.Proxmox) == 0:
		return nil, errors.New("a plan needs a Proxmox source; give --proxmox.dir or --proxmox.url")
	case snapshot.Placement == nil:
		return nil, errors.New("a plan needs the placement collector; leave out --no-collector.placement")
	}
	targets, err := outage.FindAll(snapshot, names)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		targets = outage.AllTargets(snapshot)
	}
	p := &Plan{Options: options, Snapshot: snapshot, Possible: maybe.Yes}
	planner := planner{Plan: p, model: model, missing: findMissing(model, options.Options), scratch: &stack.Scratch{}}
	var blocked []Round
	for _, t := range targets {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		round, err := planner.round(t)
		switch {
		case err != nil:
			return nil, err
		case round.Possible == maybe.Yes:
			p.Rounds = append(p.Rounds, round)
		default:
			blocked = append(blocked, round)
			if p.Possible != maybe.No {
				p.Possible = round.Possible
			}
		}
	}
	p.Rounds = append(p.Rounds, blocked...)
	return p, nil
}

func distinct(keys []outage.Key) []outage.Key {
	seen := map[outage.Key]bool{}
	return slices.DeleteFunc(keys, func(key outage.Key) bool {
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

// planner adds rounds to a plan.
type planner struct {
	*Plan
	model   *outage.Model
	missing Missing
	scratch *stack.Scratch
}

func (p planner) round(t outage.Target) (Round, error) {
	r := Round{Target: t, Name: t.In(p.Snapshot)}
	if t.Name == "" {
		r.Name = t.PVECluster
	}
	r.Outcome = p.model.Assess(outage.Scenario{
		Hosts: []outage.Target{t}, Mode: outage.Maintenance, Terms: p.Options.Terms, CopyDisks: p.Options.CopyDisks,
	})
	if t.Host != nil && possible(r.Outcome) == maybe.Yes {
		r.Steps = p.steps(&r)
		if err := p.workOutGate(&r); err != nil {
			return r, err
		}
	}
	r.Findings = check.Outcome(p.model, p.Options.Options, r.Outcome)
	r.Possible = possible(r.Outcome)
	if t.Host == nil {
		r.Possible = maybe.Unknown // whatever is accepted, there is nothing to plan with
	}
	if p.Options.OnlyCosts != nil {
		r.blockNewCosts(outage.Terms{Accept: p.Options.OnlyCosts})
	}
	if r.Possible != maybe.Yes {
		r.Steps = nil
	}
	return r, nil
}

// possible takes costs for granted.
func possible(o *outage.Outcome) maybe.Bool {
	switch o.Answer() {
	case outage.No:
		return maybe.No
	case outage.Unknown:
		return maybe.Unknown
	}
	return maybe.Yes
}

// blockNewCosts makes a blocker of each cost that the user has not been shown.
func (r *Round) blockNewCosts(shown outage.Terms) {
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Severity == check.Warning && !f.Accepted && !shown.Accepts(f.Key()) {
			f.Severity = check.Critical
			f.Fix = prose.Sentences(prose.Plain("This cost is new since the plan that you were shown."), f.Fix)
			r.Possible = maybe.No
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b check.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
}

// Costs names the costs of all possible rounds, on whichever host or node they arise. Each round moves
// pods to other hosts, so a workload that restarts in one round can do so again in a later one.
func (p *Plan) Costs() []outage.Key {
	var keys []outage.Key
	for _, r := range p.Rounds {
		for _, f := range r.Findings {
			if r.Possible == maybe.Yes && f.Severity == check.Warning {
				key := f.Key()
				key.PVEHost = ""
				key.Node = ""
				keys = append(keys, key)
			}
		}
	}
	return distinct(keys)
}
