package report

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/prose"
)

// Plan is how to reboot some hosts, one after another.
type Plan struct {
	Time     time.Time  `json:"time"`
	Possible maybe.Bool `json:"possible"` // for every round
	Rounds   []Round    `json:"rounds"`   // those that are possible first

	TokenVariables []string `json:"-"` // as in shell.Programs
}

// Round is the reboot of one host, worked out from the present state.
type Round struct {
	PVECluster     Word          `json:"pve_cluster"`
	PVEHost        Word          `json:"pve_host"` // empty for the hosts of a source that has never been read
	RebootRequired maybe.Bool    `json:"reboot_required"`
	Answer         outage.Answer `json:"answer"`
	Possible       maybe.Bool    `json:"possible"`
	NotChecked     []string      `json:"not_checked"`
	Findings       []Finding     `json:"findings"` // critical ones block it, and warnings are its costs
	Fates
	Steps []Step `json:"steps"` // none unless it is possible

	Name     string     `json:"-"` // as --host takes it
	Sentence string     `json:"-"` // Possible in words, and then what was not checked
	Summary  prose.Text `json:"-"` // what it takes, or what blocks it
}

// Step is one command of a round.
type Step struct {
	Action         string     `json:"action"`
	Message        prose.Text `json:"message"`
	Command        string     `json:"command"`
	RunOn          Word       `json:"run_on"` // empty for anywhere
	TimeoutSeconds float64    `json:"timeout_seconds"`
	Subject
}

// NewPlan puts a plan into words.
func NewPlan(p *plan.Plan, programs shell.Programs) *Plan {
	worded := &Plan{Time: p.Snapshot.Time.UTC(), Possible: p.Possible, Rounds: []Round{}, TokenVariables: programs.TokenVariables}
	for i := range p.Rounds {
		round := newRound(&p.Rounds[i], p.Options.Options)
		round.Steps = make([]Step, len(p.Rounds[i].Steps))
		for number, step := range shell.Steps(p, &p.Rounds[i], programs) {
			round.Steps[number] = newStep(step)
		}
		worded.Rounds = append(worded.Rounds, round)
	}
	return worded
}

func newRound(round *plan.Round, options check.Options) Round {
	t, o := round.Target, round.Outcome
	r := Round{
		PVECluster: Word(t.PVECluster), PVEHost: Word(t.Name), Name: round.Name, Possible: round.Possible,
		NotChecked: outage.GapWords(o.Causes), Findings: round.Findings, Fates: newFates(o, options),
	}
	if t.Host != nil {
		r.RebootRequired = t.Host.System.RebootRequired
	}
	switch r.Possible {
	case maybe.Yes:
		r.Answer = o.Answer()
		r.Sentence = "can go."
		r.Summary = prose.Plain(roundWork(o, check.Count(r.Findings, check.Warning)))
	case maybe.No:
		r.Answer = outage.No
		r.Sentence = "cannot go."
		r.Summary = roundBlocker(round)
	default:
		r.Answer = outage.Unknown
		r.Sentence = "cannot be judged, so take it as no."
		r.Summary = roundBlocker(round)
	}
	r.Sentence = withGaps(r.Sentence, o)
	return r
}
