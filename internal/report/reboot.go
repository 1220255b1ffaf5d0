package report

import (
	"errors"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
)

// Reboot says whether some hosts can be rebooted now, together.
type Reboot struct {
	PVECluster Word          `json:"pve_cluster"` // of the first
	PVEHost    string        `json:"pve_host"`
	Hosts      []string      `json:"hosts"` // as --host takes them
	Answer     outage.Answer `json:"answer"`
	Safe       maybe.Bool    `json:"safe"`
	NotChecked []string      `json:"not_checked"` // the gaps, accepted or not
	Fates

	Sentence string     `json:"-"` // the answer in words, and then what was not checked
	Obstacle prose.Text `json:"-"` // what does most to keep the answer from being yes
}

// Question asks about hosts that stop together.
type Question struct {
	Hosts      []string     // each is HOST or CLUSTER/HOST
	OnlyGuests map[int]bool // as in outage.Scenario
}

// ForHosts reports what losing some hosts together would cost.
func ForHosts(model *outage.Model, options check.Options, q Question) (*Report, error) {
	snapshot := model.Snapshot()
	if len(snapshot.Proxmox) == 0 {
		return nil, errors.New("this needs a Proxmox source; give --proxmox.dir or --proxmox.url")
	}
	if snapshot.Placement == nil {
		return nil, errors.New("this needs the placement collector; leave out --no-collector.placement")
	}
	targets, err := outage.FindAll(snapshot, q.Hosts)
	if err != nil {
		return nil, err
	}
	outcome := model.Assess(outage.Scenario{Hosts: targets, Terms: options.Terms, OnlyGuests: q.OnlyGuests})
	return ForOutcome(model, options, targets, outcome), nil
}

// ForOutcome is ForHosts for those who have the outcome already.
func ForOutcome(model *outage.Model, options check.Options, targets []outage.Target, outcome *outage.Outcome) *Report {
	r := DescribeHosts(model.Snapshot(), options.Enabled, check.Outcome(model, options, outcome), targets)
	r.Reboot = newReboot(model, options, targets, outcome)
	r.Reboot.Fates = newFates(outcome, options)
	return r
}

func newReboot(model *outage.Model, options check.Options, targets []outage.Target, o *outage.Outcome) *Reboot {
	r := &Reboot{
		PVECluster: Word(targets[0].PVECluster), PVEHost: targets[0].Name,
		Answer: o.Answer(), Safe: o.Safe(), NotChecked: outage.GapWords(o.Causes), Sentence: withGaps(answerInWords(o), o),
	}
	for _, t := range targets {
		r.Hosts = append(r.Hosts, t.In(model.Snapshot()))
	}
	r.Obstacle = check.Obstacle(model, options, o)
	return r
}

func answerInWords(o *outage.Outcome) string {
	isAccepted := func(c outage.Cause) bool { return c.Weight() != outage.Note && o.Terms.Accepts(c.Key()) }
	stopsGuests := func(c outage.Cause) bool { return string(c.Key().Kind) == check.LossGuests }
	switch answer := o.Answer(); {
	case answer == outage.AtACost:
		return "Only at a cost."
	case answer == outage.No:
		return "No."
	case answer == outage.Unknown:
		return "That cannot be known, so take it as no."
	case slices.ContainsFunc(o.Causes, isAccepted):
		return "Yes, with what you accept."
	case slices.ContainsFunc(o.Causes, stopsGuests):
		return "Yes, though its guests stop with it."
	}
	return "Yes."
}

// withGaps adds what was not checked, and is not accepted, to an answer that it could change.
func withGaps(answer string, o *outage.Outcome) string {
	if o.Answer() == outage.No {
		return answer
	}
	return strings.TrimSpace(answer + " " + check.NotCheckedSentence(outage.GapWords(o.Open())))
}
