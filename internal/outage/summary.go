package outage

import (
	"cmp"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
)

// Summary is the loss of each host alone, as counts. It holds on to no snapshot,
// and must not be changed.
type Summary struct {
	Time    time.Time // of the snapshot
	Hosts   map[HostKey]HostSummary
	Servers []StorageServer
	// Accepted has the keys of the findings about the whole stack that are accepted.
	Accepted []Key
}

// StorageServer is a host or a guest that serves a storage.
type StorageServer struct {
	PVECluster, Storage, Host string
	VMID                      int // 0 for the host itself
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
	// VolumesDown has the claims whose volumes would be out of reach, by Kubernetes cluster.
	VolumesDown map[string][]kube.Key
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
		host := HostSummary{
			Answer: o.Answer(), Safe: o.Safe(), Gaps: GapWords(o.Open()), Guests: map[guests.Fate]int{},
			Pods: map[string]PodCounts{},
		}
		host.VolumesDown = map[string][]kube.Key{}
		for _, r := range p.Guests.Results {
			host.Guests[r.Fate]++
		}
		for _, over := range p.Guests.Overfilled {
			host.Overfill += over.Short
		}
		for _, k := range o.Kubernetes {
			if k.PodsKnown {
				host.Pods[k.Cluster.Source.Name] = PodCounts{Lost: countPods(k.Lost), Drained: countPods(k.Drained)}
				host.VolumesDown[k.Cluster.Source.Name] = claimsOf(k.Volumes.Down)
			}
		}
		s.Hosts[HostKey{p.Source.Name, p.Hosts[0].Name}] = host
	}
	if len(losses) > 0 {
		s.Servers = serversOf(losses[0].Proxmox[0].Chain.Index)
	}
	return s
}

func claimsOf(down []storage.Down) []kube.Key {
	var claims []kube.Key
	for _, volume := range down {
		if volume.Claim != "" {
			claims = append(claims, kube.Key{Namespace: volume.Namespace, Name: volume.Claim})
		}
	}
	return claims
}

func serversOf(index *storage.Index) []StorageServer {
	var servers []StorageServer
	for _, s := range index.Storages {
		for _, m := range s.Machines() {
			server := StorageServer{PVECluster: s.Source.Name, Storage: s.Name, Host: m.Host.Name}
			if m.Guest != nil {
				server.VMID = m.Guest.VMID
			}
			if !slices.Contains(servers, server) {
				servers = append(servers, server)
			}
		}
	}
	return servers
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
