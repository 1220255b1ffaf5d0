package outage

import (
	"cmp"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
)

// Summary is the loss of each host alone, as counts. It holds on to no snapshot,
// and must not be changed.
type Summary struct {
	Time  time.Time // of the snapshot
	Hosts map[HostKey]HostSummary
	// Accepted has the keys of the findings about the whole stack that are accepted.
	Accepted []Key
}

// HostKey names a host.
type HostKey struct{ PVECluster, Name string }

// HostSummary is the loss of one host.
type HostSummary struct {
	Answer   Answer
	Safe     maybe.Bool
	Gaps     []string // the words of those that are not accepted
	Guests   map[guests.Fate]int
	Overfill float64              // the bytes that HA would send to other hosts beyond their room
	Pods     map[string]PodCounts // by Kubernetes cluster; none while its pods are not known
}

// PodCounts are the pods of a host's nodes, if those are lost and if they are drained.
type PodCounts struct{ Lost, Drained []PodCount }

// PodCount is how many pods share a fate.
type PodCount struct {
	Fate   pods.Fate
	Reason pods.Reason
	Pods   int
}

// Summarize counts the outcomes of EachHost.
func Summarize(at time.Time, losses []*Outcome) *Summary {
	s := &Summary{Time: at, Hosts: map[HostKey]HostSummary{}}
	for _, o := range losses {
		p := o.Proxmox[0]
		host := HostSummary{Answer: o.Answer(), Safe: o.Safe(), Gaps: GapWords(o.Open()), Guests: map[guests.Fate]int{}, Pods: map[string]PodCounts{}}
		for _, r := range p.Guests.Results {
			host.Guests[r.Fate]++
		}
		for _, over := range p.Guests.Overfilled {
			host.Overfill += over.Short
		}
		for _, k := range o.Kubernetes {
			if k.PodsKnown {
				host.Pods[k.Cluster.Source.Name] = PodCounts{Lost: countPods(k.Lost), Drained: countPods(k.Drained)}
			}
		}
		s.Hosts[HostKey{p.Source.Name, p.Hosts[0].Name}] = host
	}
	return s
}

// countPods always counts those that move, so that an empty host differs from one that is not known.
func countPods(fates []pods.Result) []PodCount {
	counts := []PodCount{{Fate: pods.Moves}}
	for _, r := range fates {
		i := slices.IndexFunc(counts, func(c PodCount) bool { return c.Fate == r.Fate && c.Reason == r.Reason })
		if i < 0 {
			i = len(counts)
			counts = append(counts, PodCount{Fate: r.Fate, Reason: r.Reason})
		}
		counts[i].Pods++
	}
	slices.SortFunc(counts, func(a, b PodCount) int { return cmp.Or(cmp.Compare(a.Fate, b.Fate), cmp.Compare(a.Reason, b.Reason)) })
	return counts
}
