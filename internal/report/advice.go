package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Advice is the fewest moves after which the loss of no host does harm.
type Advice struct {
	Time     time.Time     `json:"time"`
	Possible maybe.Bool    `json:"possible"`
	OnPaper  bool          `json:"on_paper"`  // hosts or VMs were added or removed before the search
	CutShort bool          `json:"cut_short"` // the search ended at its limit
	Hosts    []AdvisedHost `json:"hosts"`
	Moves    []Move        `json:"moves"`
	NewVMs   []NewVM       `json:"new_vms"`
	Steps    []Step        `json:"steps"`
	Rules    []HARule      `json:"ha_rules"`
	Findings []Finding     `json:"findings"` // what no move mends, and the gaps

	WhatIf   string   `json:"-"` // the changes on paper in words; empty without any
	Sentence string   `json:"-"` // the answer in words
	Notes    []string `json:"-"`

	steps []shell.Step
}

// AdvisedHost is the answer for the loss of one host.
type AdvisedHost struct {
	PVECluster Word   `json:"pve_cluster"`
	PVEHost    Word   `json:"pve_host"`
	Before     Word   `json:"before"` // empty if the host is added on paper
	After      Word   `json:"after"`  // empty if it is removed
	Name       string `json:"-"`      // as --host takes it
}

// Move is one migration.
type Move struct {
	PVECluster string     `json:"pve_cluster"`
	VMID       int        `json:"vmid"`
	Name       Word       `json:"name"`
	FromHost   string     `json:"from_host"`
	TargetHost string     `json:"target_host"`
	Live       bool       `json:"live"`
	Reason     prose.Text `json:"reason"`
	What       prose.Text `json:"-"` // the guest and both hosts in words
}

// NewVM is where a VM that is added on paper fits best.
type NewVM struct {
	Cores       float64    `json:"cores"`
	MemoryBytes float64    `json:"memory_bytes"`
	PVECluster  string     `json:"pve_cluster"`
	PVEHost     string     `json:"pve_host"`
	Message     prose.Text `json:"message"`
}

// HARule is a rule that keeps HA from undoing the moves.
type HARule struct {
	PVECluster string     `json:"pve_cluster"`
	Message    prose.Text `json:"message"`
	Command    string     `json:"command"`
}

// adviser puts an advice into words.
type adviser struct {
	*advice.Advice
	options check.Options
}

// NewAdvice puts an advice into words.
func NewAdvice(found *advice.Advice, options check.Options, programs shell.Programs) *Advice {
	a := adviser{Advice: found, options: options}
	worded := &Advice{
		Time: a.Snapshot.Time.UTC(), Possible: a.Possible, OnPaper: a.Options.WhatIf.Changes() > 0, CutShort: a.CutShort,
		Hosts: []AdvisedHost{}, Moves: []Move{}, NewVMs: []NewVM{}, Steps: []Step{}, Rules: []HARule{},
		Findings: a.findings(), WhatIf: a.whatIf(), Sentence: a.sentence(), Notes: a.notes(),
		steps: shell.MoveSteps(found, options, programs),
	}
	for _, h := range a.Hosts {
		worded.Hosts = append(worded.Hosts, AdvisedHost{
			PVECluster: Word(h.PVECluster), PVEHost: Word(h.Name), Before: answerOf(h.Before), After: answerOf(h.After),
			Name: a.hostName(h.PVECluster, h.Name).String(),
		})
	}
	for _, m := range a.Moves {
		worded.Moves = append(worded.Moves, a.move(m))
	}
	for _, vm := range a.NewVMs {
		message := prose.Format("The new %s fits on %s, which then has %s free.",
			vmSize(vm.VM), a.hostName(vm.PVECluster, vm.Host), memorySize(vm.FreeBytes))
		worded.NewVMs = append(worded.NewVMs, NewVM{
			Cores: vm.Cores, MemoryBytes: vm.MemoryBytes, PVECluster: vm.PVECluster, PVEHost: vm.Host, Message: message,
		})
	}
	for _, s := range worded.steps {
		worded.Steps = append(worded.Steps, newStep(s))
	}
	for _, r := range a.Rules {
		worded.Rules = append(worded.Rules, HARule{PVECluster: r.Source.Name, Message: a.rule(r), Command: shell.RuleCommand(r)})
	}
	return worded
}

func newStep(s shell.Step) Step {
	return Step{
		Action: s.Name, Message: s.Message, Command: s.Command,
		RunOn: Word(s.RunOn), TimeoutSeconds: s.Timeout.Seconds(), Subject: s.Subject,
	}
}

func answerOf(o *outage.Outcome) Word {
	if o == nil {
		return ""
	}
	return Word(o.Answer())
}

func memorySize(bytes float64) string { return words.Quantity(maybe.Of(bytes), words.Byte) }

func vmSize(vm advice.VM) string {
	return fmt.Sprintf("VM with %s and %s", words.Plural(int(vm.Cores), "core"), memorySize(vm.MemoryBytes))
}

// hostName names a host as --host takes it. One that exists only on paper has no page to link to.
func (a adviser) hostName(pveCluster, name string) prose.Text {
	if name == "" {
		return prose.Plain(pveCluster)
	}
	text := outage.Target{PVECluster: pveCluster, Name: name}.In(a.Snapshot)
	if a.Snapshot.Placement.Host(pveCluster, name) == nil {
		return prose.Plain(text)
	}
	return prose.Name(text, Subject{PVECluster: pveCluster, PVEHost: name})
}

func (a adviser) whatIf() string {
	var changes []string
	w := a.Options.WhatIf
	added := slices.DeleteFunc(slices.Clone(a.Hosts), func(h advice.Host) bool { return h.Before != nil })
	for _, h := range added {
		changes = append(changes, fmt.Sprintf("%s is added, like %s", a.hostName(h.PVECluster, h.Name), h.Like))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(w.RemoveHosts))) {
		changes = append(changes, name+" is removed")
	}
	for _, vm := range w.AddVMs {
		changes = append(changes, "a "+vmSize(vm)+" is added")
	}
	if len(changes) == 0 {
		return ""
	}
	return "The stack was changed on paper: " + strings.Join(changes, "; ") + "."
}

// countHosts returns how many hosts have an outcome, and how many of those have the answer.
func (a adviser) countHosts(answer outage.Answer, outcomeOf func(advice.Host) *outage.Outcome) (matching, all int) {
	for _, h := range a.Hosts {
		if o := outcomeOf(h); o != nil {
			all++
			if o.Answer() == answer {
				matching++
			}
		}
	}
	return matching, all
}

// agree returns the form of a verb for a subject that counts n.
func agree(n int, singular, plural string) string {
	if n == 1 {
		return singular
	}
	return plural
}

func (a adviser) sentence() string {
	harmful, hosts := a.countHosts(outage.No, func(h advice.Host) *outage.Outcome { return h.Before })
	left, hostsAfter := a.countHosts(outage.No, func(h advice.Host) *outage.Outcome { return h.After })
	n := len(a.Moves)
	moves := words.Plural(n, "move")
	now := fmt.Sprintf("Now %d of %s %s harm.", harmful, words.Plural(hosts, "host"), agree(harmful, "does", "do"))
	if harmful == 0 {
		now = "Now no host is known to do harm."
	}
	afterwards := fmt.Sprintf("%d of %s would still do harm.", left, words.Plural(hostsAfter, "host"))
	if left > 0 && harmful == 0 {
		afterwards = fmt.Sprintf("%d of %s would do harm.", left, words.Plural(hostsAfter, "host"))
	}
	var sentence string
	switch {
	case len(a.Unplaced) > 0:
		sentence = fmt.Sprintf("No host was found for %s, so nothing is moved.", words.Plural(len(a.Unplaced), "guest"))
	case a.Possible == maybe.Yes && n == 0 && harmful == 0:
		sentence = "Any one host can fail without harm, so no move is needed."
	case a.Possible == maybe.Yes && n == 0:
		sentence = "Any one host can then fail without harm, and no guest has to move. " + now
	case a.Possible == maybe.Yes && harmful == 0:
		sentence = fmt.Sprintf("With %s, any one host can still fail without harm.", moves)
	case a.Possible == maybe.Yes:
		sentence = fmt.Sprintf("After %s, any one host can fail without harm. %s", moves, now)
	case left == 0 && a.Possible == maybe.No:
		sentence = "A host that is removed does more than run guests, so moves are not enough."
	case left == 0 && n == 0:
		sentence = "It is not known whether any one host can fail without harm. No harm is known that a move would mend."
	case left == 0:
		sentence = fmt.Sprintf("With %s no harm is known, but it is not known that there is none. %s", moves, now)
	case n == 0 && a.Possible == maybe.No:
		sentence = "No move helps. " + afterwards
	case n == 0:
		sentence = "No move is known to help. " + afterwards
	case a.Possible == maybe.No:
		sentence = fmt.Sprintf("Moves cannot remove every harm. After %s, which %s the most, %s", moves, agree(n, "mends", "mend"), afterwards)
	default:
		sentence = fmt.Sprintf("No moves were found that remove every harm. After %s, %s", moves, afterwards)
	}
	if len(a.Snapshot.Kubernetes) == 0 {
		sentence += " " + check.NotCheckedSentence([]string{outage.GapKubernetes})
	}
	return sentence
}

func (a adviser) notes() []string {
	var notes, notChecked []string
	if a.CutShort {
		notes = append(notes, "The search was cut short, so fewer moves may do, or others may mend more. Make these moves, and ask again.")
	}
	for _, m := range a.Moves {
		notChecked = append(notChecked, a.NotChecked(m)...)
	}
	if len(notChecked) > 0 {
		slices.Sort(notChecked)
		gaps := check.NotCheckedSentence(slices.Compact(notChecked))
		notes = append(notes, gaps+" A live migration that fails leaves its guest running where it is.")
	}
	for _, h := range a.Hosts {
		if stopped := a.StoppedGuests(h); len(stopped) > 0 {
			names := prose.Join(stopped, "and", func(g *proxmox.Guest) prose.Text { return a.options.GuestName(h.Before.Proxmox[0].Source, g) })
			notes = append(notes, fmt.Sprintf("What does not run is not moved. Before you remove %s, migrate or delete %s.", h.Name, names))
		}
	}
	return notes
}

func (a adviser) move(m advice.Move) Move {
	move := Move{
		PVECluster: m.Source.Name, VMID: m.Guest.VMID, FromHost: m.Guest.Host, TargetHost: m.To, Live: m.Route.Fate == guests.Migrates,
		What: prose.Format("%s from %s to %s",
			a.options.GuestName(m.Source, m.Guest), a.hostName(m.Source.Name, m.Guest.Host), a.hostName(m.Source.Name, m.To)),
	}
	if a.options.Enabled("guest") {
		move.Name = Word(m.Guest.Name)
	}
	reasons := mendings(m.Mends)
	if m.EmptiesHost {
		reasons = slices.Insert(reasons, 0, prose.Format("empties %s", m.Guest.Host))
	}
	if len(reasons) == 0 {
		reasons = append(reasons, prose.Plain("makes way for another guest"))
	}
	move.Reason = prose.Join(reasons, "and", func(reason prose.Text) prose.Text { return reason })
	if !move.Live {
		move.Reason = prose.Format("%s; it restarts", move.Reason)
	}
	if m.Route.Copies {
		move.Reason = prose.Format("%s; it copies %s of disks", move.Reason, memorySize(m.Route.CopiedBytes))
	}
	if m.Exposes {
		move.Reason = prose.Format("%s; until the later moves, losing %s does a new harm", move.Reason, m.To)
	}
	return move
}

// mendings says in a few words what a move does about each cause.
func mendings(causes []outage.Cause) []prose.Text {
	var all []prose.Text
	for _, c := range causes {
		key := c.Key()
		var text prose.Text
		switch c := c.(type) {
		case outage.ControlPlaneStops:
			text = prose.Plain("keeps the control plane's majority")
			if c.Kube.ControlPlane.NoAPIServer {
				text = prose.Plain("keeps an API server")
			}
		case outage.WorkloadStops:
			text = prose.Format("parts the replicas of %s/%s", key.Namespace, key.Workload)
		case outage.BudgetBroken:
			text = prose.Format("keeps the PodDisruptionBudget %s/%s", key.Namespace, key.Budget)
		case outage.VolumeStops:
			text = prose.Format("keeps the volume %s/%s in reach", key.Namespace, cmp.Or(key.Claim, key.Workload))
		case outage.RookStops:
			text = prose.Format("keeps Rook's Ceph in %s serving", key.Namespace)
		case outage.GuestStuck:
			text = prose.Plain("lets HA recover it")
		default:
			text = prose.Format("mends %s", check.FormatKey(outage.Key{Kind: key.Kind}))
		}
		if !slices.ContainsFunc(all, func(other prose.Text) bool { return other.String() == text.String() }) {
			all = append(all, text)
		}
	}
	return all
}

func (a adviser) rule(r advice.Rule) prose.Text {
	names := prose.Join(r.Guests, "and", func(g *proxmox.Guest) prose.Text { return a.options.GuestName(r.Source, g) })
	if r.Kind == proxmox.Apart {
		return prose.Format("Keep %s apart.", names)
	}
	home := prose.Join(slices.Sorted(maps.Keys(r.Hosts)), "or", func(name string) prose.Text { return a.hostName(r.Source.Name, name) })
	return prose.Format("Keep %s on %s while that is up.", names, home)
}

// Answer returns Possible as the answer of a verdict.
func (a *Advice) Answer() outage.Answer {
	return map[maybe.Bool]outage.Answer{maybe.Yes: outage.Yes, maybe.No: outage.No, maybe.Unknown: outage.Unknown}[a.Possible]
}
