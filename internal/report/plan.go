package report

import (
	"errors"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Plan is how to reboot some hosts, one after another.
type Plan struct {
	Time     time.Time  `json:"time"`
	Possible maybe.Bool `json:"possible"` // for every round
	Rounds   []Round    `json:"rounds"`   // those that are possible first
}

// Round is the reboot of one host, worked out from the present state.
type Round struct {
	PVECluster     Word       `json:"pve_cluster"`
	PVEHost        Word       `json:"pve_host"` // empty for the hosts of a source that has never been read
	RebootRequired maybe.Bool `json:"reboot_required"`
	Possible       maybe.Bool `json:"possible"`
	NotChecked     []string   `json:"not_checked"`
	Findings       []Finding  `json:"findings"` // critical ones block it, and warnings are its costs
	Fates
	Steps []Step `json:"steps"` // none unless it is possible

	Name    string `json:"-"` // as --host takes it
	Answer  string `json:"-"` // Possible in words, and then what was not checked
	Summary string `json:"-"` // what it takes, or what blocks it
}

// Step is one command of a round.
type Step struct {
	Action  string `json:"action"`
	Message string `json:"message"`
	Command string `json:"command"`
	RunOn   Word   `json:"run_on"` // empty for anywhere
	Subject
}

// PlanOptions say how to plan.
type PlanOptions struct {
	check.Options
	CopyDisks bool
	Programs  plan.Programs
}

func (o PlanOptions) flags() []string {
	flags := o.Accept.Flags()
	if o.Strict {
		flags = append(flags, "--strict")
	}
	if o.CopyDisks {
		flags = append(flags, "--copy-disks")
	}
	return flags
}

// NewPlan plans the reboot of the named hosts, or of all. A name is HOST or CLUSTER/HOST.
func NewPlan(snapshot *stack.Snapshot, options PlanOptions, names ...string) (*Plan, error) {
	if len(snapshot.Proxmox) == 0 {
		return nil, errors.New("a plan needs a Proxmox source; give --proxmox.dir or --proxmox.url")
	}
	model, targets, err := findHosts(snapshot, names)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		targets = model.All()
	}
	p := &Plan{Time: snapshot.Time.UTC(), Possible: maybe.Yes}
	steps := plan.Round{Programs: options.Programs, Options: options.Options, Flags: options.flags(), Missing: check.Missing(snapshot, options.Options)}
	var blocked []Round
	for _, t := range targets {
		o := model.Assess(outage.Scenario{Hosts: []outage.Target{t}, Mode: outage.Maintenance, CopyDisks: options.CopyDisks})
		r := newRound(snapshot, options.Options, t, o)
		if r.Possible != maybe.Yes {
			blocked = append(blocked, r)
			if p.Possible != maybe.No {
				p.Possible = r.Possible
			}
			continue
		}
		steps.Outcome, steps.Findings, steps.Name = o, r.Findings, r.Name
		for _, s := range plan.Steps(steps) {
			r.Steps = append(r.Steps, Step{Action: s.Action, Message: s.Message, Command: s.Command, RunOn: Word(s.RunOn), Subject: s.Subject})
		}
		p.Rounds, steps.After = append(p.Rounds, r), r.Name
	}
	p.Rounds = slices.Concat(p.Rounds, blocked)
	return p, nil
}

func newRound(snapshot *stack.Snapshot, options check.Options, t outage.Target, o *outage.Outcome) Round {
	r := Round{
		PVECluster: Word(t.PVECluster), PVEHost: Word(t.Name), Name: t.In(snapshot), NotChecked: append([]string{}, o.NotChecked...),
		Findings: check.Outcome(snapshot, options, o), Fates: newFates(o, options), Steps: []Step{},
	}
	if t.Name == "" {
		r.Name = t.PVECluster
	}
	r.Possible = options.Verdict(o, r.Findings)
	if t.Host != nil {
		r.RebootRequired = t.Host.System.RebootRequired
	} else {
		r.Possible = maybe.Unknown // whatever is accepted, there is nothing to plan with
	}
	switch r.Possible {
	case maybe.Yes:
		r.Answer, r.Summary = "can go", roundWork(o, count(r.Findings, check.Warning))
	case maybe.No:
		r.Answer, r.Summary = "cannot go", roundBlocker(r.Findings)
	default:
		r.Answer, r.Summary = "cannot be judged, so take it as no", roundBlocker(r.Findings)
	}
	r.Answer += "." + notCheckedSuffix(r.NotChecked)
	return r
}
