package api

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// lookupState is how a lookup's last try ended.
type lookupState uint8

const (
	untried lookupState = iota
	working
	lacking // this version of Proxmox, or this host, does not have it
	failed
	denied
	lookupStates
)

// rowHealth sums up the wanted lookups of a row. The reader's mu guards it.
type rowHealth struct {
	name, kind        string
	optional, unlocks bool
	period, lifetime  time.Duration

	count                   [lookupStates]int
	lastFailure, lastDenial *health.Error
	shown, expired          int  // values, in the last merge
	incomplete              bool // one of those that are shown lacks skipped input
}

// state is working while some lookups work, since one host costs only its own
// series, and also if there is nothing to look up.
func (h *rowHealth) state() lookupState {
	for _, state := range []lookupState{denied, working, failed, untried, lacking} {
		if h.count[state] > 0 {
			return state
		}
	}
	return working
}

func (r *reader) newTracker() *health.Tracker {
	var specs []health.Spec
	for _, name := range r.options.Parts {
		optional := slices.ContainsFunc(r.rows, func(row *rowHealth) bool { return row.name == name && row.optional })
		specs = append(specs, health.Spec{Name: name, Optional: optional})
	}
	return health.NewTracker(r.options.Logger, r.options.Now, specs)
}

// partState returns the worst state among the part's rows, and its cause if it has one.
func (r *reader) partState(part string) (lookupState, *health.Error) {
	var rows [lookupStates]*rowHealth
	anyWorks := false
	for _, row := range r.rows {
		if row.name == part {
			rows[row.state()] = row
			anyWorks = anyWorks || row.count[working] > 0
		}
	}
	switch {
	case rows[denied] != nil:
		return denied, rows[denied].lastDenial
	case rows[failed] != nil:
		return failed, rows[failed].lastFailure
	case rows[untried] != nil:
		return untried, nil
	case rows[lacking] != nil && !anyWorks:
		return lacking, nil
	}
	return working, nil
}

// report tells the tracker of a lookup that has ended, with its failure if any.
func (r *reader) report(part, host string, failure *health.Error) {
	if part == proxmox.PartStatus {
		return
	}
	state, cause := r.partState(part)
	switch {
	case failure != nil && cause != nil:
		r.tracker.Record(part, cause)
	case failure != nil:
		r.tracker.Miss(part, host+string(failure.Reason), failure)
	case state == working:
		r.tracker.Record(part, nil)
	case state == lacking:
		r.tracker.Absent(part)
	}
}

// reportChanges covers the parts whose state has changed with no lookup of their
// own, as objects came and went.
func (r *reader) reportChanges() {
	parts := r.tracker.Parts()
	for _, row := range r.rows {
		if row.name == proxmox.PartStatus {
			continue
		}
		if state, cause := r.partState(row.name); r.idle(row.name) {
			r.tracker.Record(row.name, nil)
		} else if state == failed && !parts.Down(row.name) {
			r.tracker.Record(row.name, cause)
		}
	}
}

// reportAwaited covers the parts that are up because a row had nothing to look up, and now has.
func (r *reader) reportAwaited() {
	r.markParts(r.tracker.SetAwaited, func(row *rowHealth) bool { return row.shown == 0 && row.count[untried]+row.count[working] > 0 })
}

// markParts tells mark, for each part, whether any of its rows matches.
// The parts status and ha are read with each snapshot, and the view speaks for them.
func (r *reader) markParts(mark func(part string, matched bool), matches func(*rowHealth) bool) {
	parts := map[string]bool{}
	for _, row := range r.rows {
		if row.name != proxmox.PartStatus {
			parts[row.name] = parts[row.name] || matches(row)
		}
	}
	for part, matched := range parts {
		mark(part, matched)
	}
}

// idle reports whether the part has nothing to look up.
func (r *reader) idle(part string) bool {
	return !slices.ContainsFunc(r.rows, func(row *rowHealth) bool { return row.name == part && row.count != [lookupStates]int{} })
}

// reportExpired takes down each part that has lost all its values to age, whatever
// kept its lookups from running.
func (r *reader) reportExpired() {
	for _, row := range r.rows {
		if row.expired > 0 && row.shown == 0 && row.name != proxmox.PartStatus && !r.tracker.Parts().Down(row.name) {
			r.tracker.Record(row.name, health.Errorf(health.Timeout, "it comes back with the next lookup; if this lasts, "+fixSlow,
				"no lookup has ended for %v", row.lifetime))
		}
	}
}
