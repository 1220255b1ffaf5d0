package report

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Index is every cluster, host, guest, node and workload. It has no pod.
type Index []Entry

// Entry is one thing that has a name.
type Entry struct {
	Subject        // of a guest or a node, with its host
	Kind    string // such as "host", "VM 101" or "Deployment"
	Name    string
	State   string
}

// NewIndex lists what the collectors that are on can show.
func NewIndex(snapshot *stack.Snapshot, enabled Enabled) Index {
	var index Index
	b := newBuilder(snapshot, enabled)
	for _, source := range b.Proxmox {
		cluster := b.pveCluster(source)
		index = append(index, Entry{Subject: Subject{PVECluster: source.Name}, Kind: "Proxmox cluster", Name: source.Name})
		for i := range cluster.Hosts {
			h := &cluster.Hosts[i]
			host := Subject{PVECluster: source.Name, PVEHost: h.Name}
			index = append(index, Entry{Subject: host, Kind: "host", Name: h.Name, State: h.Row().State})
			for j := range h.Guests {
				g, guest := &h.Guests[j], host
				guest.VMID = g.VMID
				index = append(index, Entry{Subject: guest, Kind: g.Label(), Name: string(g.Name), State: string(g.State)})
			}
		}
	}
	for _, source := range b.Kubernetes {
		index = append(index, Entry{Subject: Subject{KubeCluster: source.Name}, Kind: "Kubernetes cluster", Name: source.Name})
		for i := range source.Nodes {
			index = append(index, b.nodeEntry(source, &source.Nodes[i]))
		}
		for _, w := range workloads(source, enabled) {
			index = append(index, Entry{Subject: workloadSubject(source.Name, w), Kind: w.Kind, Name: w.Namespace + "/" + w.Name})
		}
	}
	return index
}

func (b *builder) nodeEntry(source *kube.Snapshot, n *kube.Node) Entry {
	node := b.node(n)
	e := Entry{Subject: Subject{KubeCluster: source.Name, Node: n.Name}, Kind: "node", Name: n.Name, State: node.State()}
	if p := node.Placement; p != nil {
		e.PVECluster, e.PVEHost = p.PVECluster, p.PVEHost
	}
	return e
}

func workloadSubject(kubeCluster string, w kube.Workload) Subject {
	return Subject{KubeCluster: kubeCluster, Namespace: w.Namespace, WorkloadKind: w.Kind, Workload: w.Name}
}

// workloads returns those that have a pod, and the sets of game servers.
func workloads(source *kube.Snapshot, enabled Enabled) []kube.Workload {
	all := map[unique.Handle[kube.Workload]]bool{}
	for pod := range allPods(source) {
		all[pod.Workload] = true
	}
	delete(all, unique.Handle[kube.Workload]{})
	for _, set := range source.Games {
		if set.Name != "" && enabled(set.System.Collector) {
			all[unique.Make(kube.Workload{Namespace: set.Namespace, Kind: set.System.SetKind, Name: set.Name})] = true
		}
	}
	list := convert(slices.Collect(maps.Keys(all)), unique.Handle[kube.Workload].Value)
	slices.SortFunc(list, check.CompareWorkloads)
	return list
}

func allPods(source *kube.Snapshot) iter.Seq[*kube.Pod] {
	allocations := append(convert(source.Nodes, func(n kube.Node) *kube.Allocation { return n.Allocation }), source.Unscheduled)
	return func(yield func(*kube.Pod) bool) {
		for _, a := range allocations {
			if a == nil {
				continue
			}
			for _, pod := range a.Pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// Search returns the entries whose kind and name hold every word of the query, in
// any case. One that has a word as its name or VMID comes first, and then the shortest.
func (index Index) Search(query string) []Entry {
	terms := strings.Fields(strings.ToLower(query))
	var exact, others []Entry
	for _, e := range index {
		text := strings.ToLower(e.Kind + " " + e.Name)
		if len(terms) == 0 || slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(text, term) }) {
			continue
		}
		if slices.Contains(terms, strings.ToLower(cmp.Or(e.Workload, e.Name))) || e.VMID != 0 && slices.Contains(terms, strconv.Itoa(e.VMID)) {
			exact = append(exact, e)
		} else {
			others = append(others, e)
		}
	}
	slices.SortStableFunc(others, func(a, b Entry) int { return len(a.Name) - len(b.Name) })
	return append(exact, others...)
}
