// Package advice finds the fewest migrations after which the loss of no host does harm.
//
// It has no model of its own. It changes the stack on paper with Snapshot.With, and asks the package
// outage what each loss would do. The search repeats three steps until a placement stands the test:
//
//  1. Assess a placement.
//  2. Narrow each harm down to a conflict: the fewest guests that do it by sharing a host.
//  3. Solve for the fewest moves that part the guests of every conflict that is known so far.
//
// Its limits count work and not time, so the same snapshot always gives the same advice.
package advice

import (
	"context"
	"errors"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Options say what is asked.
type Options struct {
	outage.Terms
	CopyDisks bool // also migrate the guests whose local disks must be copied in full
	WhatIf    WhatIf
	// Earlier is what the model has given for EachHost, or nil. It saves simulating the pods again.
	Earlier []*outage.Outcome
	// Progress, unless it is nil, is called often with the number of placements that have been assessed.
	Progress func(placements int)
	// Effort multiplies the work after which the search is cut short. 0 is taken as 1.
	Effort float64
}

// Advice is what to move, and what follows from that.
type Advice struct {
	Options Options
	// Snapshot is the stack as it is. After is the stack with the changes on paper, the moves and their zone labels.
	Snapshot, After *stack.Snapshot
	// Possible says that after the moves the loss of no host does harm.
	Possible maybe.Bool
	// CutShort says that the search ended at its limit, so fewer moves may do, or other moves may mend more.
	CutShort bool

	Hosts  []Host
	Moves  []Move // in the order in which to make them
	NewVMs []NewVM
	Rules  []Rule
	Left   []Harm // what the moves do not mend

	// Unplaced are the guests of removed hosts, and the new VMs, that no host can take. With any, nothing is moved.
	Unplaced []Unplaced
	// Duties are what the removed hosts do themselves.
	Duties []Duty
}

// Host is the loss of one host.
type Host struct {
	PVECluster string
	Name       string          // empty for the hosts of a source that has never been read
	Like       string          // the host that it is like, if it is added on paper
	Before     *outage.Outcome // nil if the host is added on paper
	After      *outage.Outcome // nil if it is removed
}

// Move is the migration of one guest.
type Move struct {
	Source *proxmox.Snapshot
	Guest  *proxmox.Guest // on the host that it leaves
	To     string
	Route  guests.Route

	// Mends has a cause for each harm that the move helps to mend. Without any, it empties a host or makes way for another guest.
	Mends       []outage.Cause
	EmptiesHost bool // the host that it leaves is removed on paper
	// Exposes says that the loss of its target does a new harm until a later move. No order of the moves avoids that.
	Exposes bool
}

// New works out the advice. Unless ctx has ended or it is ErrSourceDown, an error is a fault in what was asked.
func New(ctx context.Context, model *outage.Model, options Options) (*Advice, error) {
	snapshot := model.Snapshot()
	switch {
	case len(snapshot.Proxmox) == 0:
		return nil, errors.New("advice needs a Proxmox source; give --proxmox.dir or --proxmox.url")
	case snapshot.Placement == nil:
		return nil, errors.New("advice needs the placement collector; leave out --no-collector.placement")
	}
	s, err := newSearch(ctx, snapshot, model, options)
	if err != nil {
		return nil, err
	}
	a := &Advice{Options: options, Snapshot: snapshot}
	a.assess(s, snapshot, model, func(h *Host, o *outage.Outcome) { h.Before = o })

	found := s.run()
	a.Unplaced = s.unplaced(found)
	if len(a.Unplaced) > 0 {
		found = s.start()
		s.removals = nil
	}
	a.Moves = s.moves(found)
	a.NewVMs = s.newVMs(found.layout)
	a.Duties = s.duties(found.layout)
	if a.After, err = s.base.With(s.finalChanges(a.Moves, found.layout)...); err != nil {
		return nil, err
	}
	a.assess(s, a.After, model.For(a.After), func(h *Host, o *outage.Outcome) { h.After = o })
	if len(a.Unplaced) == 0 {
		a.Left = s.leftOver(found.layout, a.Hosts, a.After)
		a.Rules = s.rules(found, a.After)
	}
	a.CutShort = s.cutShort
	a.Possible = a.possible()
	return a, context.Cause(ctx)
}

// assess works out the loss of each host of a snapshot in full, and hands it to keep.
func (a *Advice) assess(s *search, snapshot *stack.Snapshot, model *outage.Model, keep func(*Host, *outage.Outcome)) {
	for i, t := range outage.AllTargets(snapshot) {
		if s.ctx.Err() != nil {
			return
		}
		at := slices.IndexFunc(a.Hosts, func(h Host) bool { return t.Is(h.PVECluster, h.Name) })
		if at < 0 {
			at = len(a.Hosts)
			a.Hosts = append(a.Hosts, Host{PVECluster: t.PVECluster, Name: t.Name})
		}
		if t.Host != nil {
			a.Hosts[at].Like = s.host(t.PVECluster, t.Name).like
		}
		scenario := outage.Scenario{Hosts: []outage.Target{t}, Terms: a.Options.Terms, Earlier: a.Hosts[at].Before}
		if snapshot == a.Snapshot && i < len(a.Options.Earlier) {
			scenario.Earlier = a.Options.Earlier[i]
		}
		keep(&a.Hosts[at], model.Assess(scenario))
		s.report()
	}
}

// possible is no only if nothing that is unknown could have led to other moves.
func (a *Advice) possible() maybe.Bool {
	isCertain := func(b *Block) bool { return b == nil || b.Result.Fate != guests.Unknown }
	fails := slices.ContainsFunc(a.Left, func(h Harm) bool { return isCertain(h.Block) && (!a.CutShort || h.Limit.needsNoSearch()) }) ||
		slices.ContainsFunc(a.Unplaced, func(u Unplaced) bool { return isCertain(u.Block) && !a.CutShort }) ||
		slices.ContainsFunc(a.Duties, func(d Duty) bool { return d.Harm != nil })
	unknown := slices.ContainsFunc(a.Hosts, func(h Host) bool { return h.After != nil && h.After.Answer() == outage.Unknown }) ||
		a.Options.Strict && slices.ContainsFunc(a.Moves, func(m Move) bool { return len(a.NotChecked(m)) > 0 })
	switch {
	case fails:
		return maybe.No
	case unknown, len(a.Left)+len(a.Unplaced)+len(a.Duties) > 0:
		return maybe.Unknown
	}
	return maybe.Yes
}

// NotChecked returns the words of the gaps that could make a move fail, which leaves its guest running where it is.
func (a *Advice) NotChecked(m Move) []string {
	words := slices.Compact(slices.Sorted(slices.Values(m.Route.NotChecked)))
	return slices.DeleteFunc(words, func(what string) bool { return a.Options.Accepts(outage.Unchecked{What: what}.Key()) })
}
