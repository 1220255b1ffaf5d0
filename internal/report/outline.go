package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Outline is a report cut down to what a person can read. The terminal and the
// page both draw it.
type Outline struct {
	Headline string
	Groups   []Group
	Proxmox  []Section // hosts, their guests, and the nodes in those
	Kube     []Section // the nodes that are in no guest
}

// Group is the findings of one check and severity.
type Group struct {
	Severity check.Severity
	Shown    []Finding
	Hidden   int
	Beneath  []Group // what followed from the one finding that is shown
}

// Section is one cluster.
type Section struct {
	Name, Summary string
	Rows          []Row
	More          string // sums up the rows that are left out
	Sampling      string // says which guests are shown, unless all are
}

// Row is a host, a guest or a node.
type Row struct {
	Subject
	Label, Name string // such as "VM 101" and "cp1"
	State, Note string
	Unmatched   Word           // why a node is in no guest
	Severity    check.Severity // of the worst finding about it, if that is more than info
	CPU, Memory Bar            // usage, but a node's requests
	Rows        []Row
	More        string // sums up the rows that are left out

	// WholeProcess says that a VM's memory is that of its process, as WholeProcessNote explains.
	WholeProcess bool

	// Only a host has these.
	Verdict     *Reboot // nil unless the whole stack is looked at
	NeedsReboot bool
}

// WholeProcessNote explains a row that is marked "no balloon".
const WholeProcessNote = "Without balloon statistics, a VM's memory is the size of its process, and says nothing of how much is free in it."

// Guest returns the subject of the guest that a node's row names.
func (r Row) Guest() Subject {
	return Subject{PVECluster: r.PVECluster, PVEHost: r.PVEHost, VMID: r.VMID}
}

// Bar is how full something is.
type Bar struct {
	Ratio, Whole maybe.Float
	Unit         string
}

// Limits say how much an outline holds. Zero is no limit.
type Limits struct {
	Findings int // of each group
	Guests   int // in all, though each host shows a few
	Nodes    int // of each cluster, besides those in guests
}

// leastGuests are shown of each host, however many hosts there are.
const leastGuests = 2

// Outline sums up what the limits leave out, and keeps what has findings.
func (r *Report) Outline(limits Limits) *Outline {
	o := OutlineOf(r.Findings, limits.Findings)
	t := newTree(r)
	if limits.Guests > 0 && t.guests > limits.Guests {
		t.perHost = max(limits.Guests/t.hosts, leastGuests)
	}
	for i := range r.PVEClusters {
		o.Proxmox = r.appendSection(o.Proxmox, t.pveSection(&r.PVEClusters[i]))
	}
	for i := range r.KubeClusters {
		o.Kube = r.appendSection(o.Kube, t.kubeSection(&r.KubeClusters[i], limits.Nodes, r.AllNodes))
	}
	return o
}

func (r *Report) appendSection(sections []Section, s Section) []Section {
	switch {
	case !r.Narrowed:
	case len(s.Rows) == 0:
		return sections
	default:
		s.Summary = ""
	}
	return append(sections, s)
}

// OutlineOf groups findings, and puts those that follow from another beneath it.
// The limit is that of Limits.
func OutlineOf(findings []Finding, limit int) *Outline {
	var causes, top []Finding
	for _, f := range findings {
		if f.Check == check.HostOffline {
			causes = append(causes, f)
		}
	}
	beneath := map[Subject][]Finding{}
	for _, f := range findings {
		if i := slices.IndexFunc(causes, func(cause Finding) bool { return f.FollowsFrom(&cause) }); i >= 0 {
			beneath[causes[i].Subject] = append(beneath[causes[i].Subject], f)
		} else {
			top = append(top, f)
		}
	}
	o := &Outline{Headline: headline(top)}
	for _, g := range groups(top, limit) {
		if g.Shown[0].Check != check.HostOffline {
			o.Groups = append(o.Groups, g)
			continue
		}
		for i, cause := range g.Shown {
			o.Groups = append(o.Groups, Group{Severity: g.Severity, Shown: g.Shown[i : i+1], Beneath: groups(beneath[cause.Subject], limit)})
		}
	}
	return o
}

func headline(findings []Finding) string {
	counts := map[check.Severity]int{}
	for i := range findings {
		counts[findings[i].Severity]++
	}
	var parts []string
	if n := counts[check.Critical]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d critical", n))
	}
	if n := counts[check.Warning]; n > 0 {
		parts = append(parts, words.Plural(n, "warning"))
	}
	if n := counts[check.Info]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d info", n))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func groups(findings []Finding, limit int) []Group {
	var all []Group
	for start, end := 0, 0; start < len(findings); start = end {
		first := &findings[start]
		for end < len(findings) && findings[end].Check == first.Check && findings[end].Severity == first.Severity {
			end++
		}
		g := Group{Severity: first.Severity, Shown: findings[start:end]}
		// To say "1 more" takes as much room as to show it. Sources and hosts are few, and no two are alike.
		if limit > 0 && len(g.Shown) > limit+1 && first.Check != check.SourceDown && first.Check != check.HostOffline {
			g.Shown, g.Hidden = g.Shown[:limit], len(g.Shown)-limit
		}
		all = append(all, g)
	}
	return all
}
