package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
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
	Severity    check.Severity // of the worst finding about it, if that is more than info
	CPU, Memory Bar            // usage, but a node's requests
	Rows        []Row
	More        string // sums up the rows that are left out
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
	o := &Outline{Headline: r.headline(), Groups: groups(r.Findings, limits.Findings)}
	t := newTree(r)
	if limits.Guests > 0 && t.guests > limits.Guests {
		t.perHost = max(limits.Guests/t.hosts, leastGuests)
	}
	for i := range r.PVEClusters {
		o.Proxmox = r.appendSection(o.Proxmox, t.pveSection(&r.PVEClusters[i]))
	}
	for i := range r.KubeClusters {
		o.Kube = r.appendSection(o.Kube, t.kubeSection(&r.KubeClusters[i], limits.Nodes))
	}
	return o
}

func (r *Report) appendSection(sections []Section, s Section) []Section {
	switch {
	case !r.narrowed:
	case len(s.Rows) == 0:
		return sections
	default:
		s.Summary = ""
	}
	return append(sections, s)
}

// Focus cuts the report down to what concerns a host, or else a Kubernetes
// cluster. It reports false if there is none of that name.
func (r *Report) Focus(on Subject) bool {
	if on.PVEHost == "" {
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.KubeCluster != on.KubeCluster })
		r.KubeClusters = slices.DeleteFunc(r.KubeClusters, func(c KubeCluster) bool { return c.Name != on.KubeCluster })
		r.PVEClusters = nil
		return len(r.KubeClusters) > 0
	}
	// A finding about no host, such as a source that is down, can concern any.
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		if f.PVEHost == "" {
			return f.Check != check.SourceDown && f.Check != check.LossUnknown && f.PVECluster != on.PVECluster
		}
		return f.PVECluster != on.PVECluster || f.PVEHost != on.PVEHost
	})
	r.narrow([]outage.Target{{PVECluster: on.PVECluster, Name: on.PVEHost}})
	return len(r.PVEClusters) > 0 && (r.PVEClusters[0].Hosts == nil || len(r.PVEClusters[0].Hosts) > 0)
}

func (r *Report) headline() string {
	critical, serious := r.Count(check.Critical), r.Count(check.Warning)
	var counts []string
	if critical > 0 {
		counts = append(counts, fmt.Sprintf("%d critical", critical))
	}
	if serious > critical {
		counts = append(counts, words.Plural(serious-critical, "warning"))
	}
	if len(r.Findings) > serious {
		counts = append(counts, fmt.Sprintf("%d info", len(r.Findings)-serious))
	}
	return cmp.Or(strings.Join(counts, ", "), "none")
}

func groups(findings []Finding, limit int) []Group {
	var all []Group
	for start, end := 0, 0; start < len(findings); start = end {
		first := &findings[start]
		for end < len(findings) && findings[end].Check == first.Check && findings[end].Severity == first.Severity {
			end++
		}
		g := Group{Severity: first.Severity, Shown: findings[start:end]}
		// To say "1 more" takes as much room as to show it. Sources are few, and no two are alike.
		if limit > 0 && len(g.Shown) > limit+1 && first.Check != check.SourceDown {
			g.Shown, g.Hidden = g.Shown[:limit], len(g.Shown)-limit
		}
		all = append(all, g)
	}
	return all
}
