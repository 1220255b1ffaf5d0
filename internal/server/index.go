package server

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// index is every cluster, host, guest, node and workload. It has no pod.
type index []entry

// entry is one thing that has a name.
type entry struct {
	stack.Subject        // of a guest or a node, with its host
	Kind          string // such as "host", "VM 101" or "Deployment"
	Name          string
	State         string
}

// newIndex lists what the collectors that are on can show.
func newIndex(snapshot *stack.Snapshot, enabled report.Enabled) index {
	var all index
	for _, cluster := range report.Describe(snapshot, enabled, nil).PVEClusters {
		all = append(all, entry{Subject: stack.Subject{PVECluster: cluster.Name}, Kind: "Proxmox cluster", Name: cluster.Name})
		for i := range cluster.Hosts {
			h := &cluster.Hosts[i]
			host := stack.Subject{PVECluster: cluster.Name, PVEHost: h.Name}
			all = append(all, entry{Subject: host, Kind: "host", Name: h.Name, State: h.Row().State})
			for j := range h.Guests {
				g, guest := &h.Guests[j], host
				guest.VMID = g.VMID
				all = append(all, entry{Subject: guest, Kind: g.Label(), Name: string(g.Name), State: string(g.State)})
			}
		}
	}
	for _, source := range snapshot.Kubernetes {
		all = append(all, entry{Subject: stack.Subject{KubeCluster: source.Name}, Kind: "Kubernetes cluster", Name: source.Name})
		for _, node := range report.NodesOf(snapshot, enabled, source) {
			e := entry{Subject: stack.Subject{KubeCluster: source.Name, Node: node.Name}, Kind: "node", Name: node.Name, State: node.State()}
			if p := node.Placement; p != nil {
				e.PVECluster, e.PVEHost = p.PVECluster, p.PVEHost
			}
			all = append(all, e)
		}
		for _, w := range workloads(source, enabled) {
			all = append(all, entry{Subject: report.WorkloadSubject(source.Name, w), Kind: w.Kind, Name: w.Namespace + "/" + w.Name})
		}
	}
	return all
}

// workloads returns those that have a pod, and the sets of game servers.
func workloads(source *kube.Snapshot, enabled report.Enabled) []kube.Workload {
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
	var list []kube.Workload
	for handle := range all {
		list = append(list, handle.Value())
	}
	slices.SortFunc(list, check.CompareWorkloads)
	return list
}

func allPods(source *kube.Snapshot) iter.Seq[*kube.Pod] {
	allocations := []*kube.Allocation{source.Unscheduled}
	for i := range source.Nodes {
		allocations = append(allocations, source.Nodes[i].Allocation)
	}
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

// search returns the entries whose kind and name hold every word of the query, in
// any case. One that has a word as its name or VMID comes first, and then the shortest.
func (all index) search(query string) []entry {
	terms := strings.Fields(strings.ToLower(query))
	for i := range terms {
		terms[i] = strings.Trim(terms[i], `(),.:"'`) // as in "VM 101 (cp1)", pasted from a finding
	}
	terms = slices.DeleteFunc(terms, func(term string) bool { return term == "" })
	var exact, others []entry
	for _, e := range all {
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
	slices.SortStableFunc(others, func(a, b entry) int { return len(a.Name) - len(b.Name) })
	return append(exact, others...)
}
