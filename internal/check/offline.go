package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// HostOffline is the check whose findings have others beneath them.
const HostOffline = "host_offline"

// offlineChecks tell of a host that is down now, and of what went down with it.
func offlineChecks() []Check {
	return []Check{
		{
			ID: HostOffline, Severity: Critical, Collector: "host", Whole: true, Run: eachOfflineHost(hostOffline),
			Doc: "a host is offline, and not in HA maintenance. The report lists the consequences beneath this finding",
		},
		{
			ID: "host_offline_workload", Severity: Critical, Collector: "placement", Run: eachKubernetes(offlineWorkloads),
			Doc: "a workload had pods on an offline host, and has no Ready pod elsewhere; info if it still has one",
		},
		{
			ID: "host_offline_gameservers", Severity: Warning, Collector: "placement", Run: eachKubernetes(offlineGameServers),
			Doc: "a set had game servers on an offline host",
		},
		{
			ID: "host_offline_guests", Severity: Info, Collector: "guest", Run: eachOfflineHost(offlineGuests),
			Doc: "guests are still assigned to an offline host",
		},
	}
}

// FollowsFrom reports whether f is a consequence of cause, which is a host that is offline.
func (f *Finding) FollowsFrom(cause *Finding) bool {
	if cause.Check != HostOffline || f.PVECluster != cause.PVECluster || f.PVEHost != cause.PVEHost {
		return false
	}
	return strings.HasPrefix(f.Check, HostOffline+"_") || f.Check == "node_not_ready" || f.Check == "guest_ha_failed"
}

func (r *run) offline(source *proxmox.Snapshot, h *proxmox.Host) bool {
	return h.State == proxmox.Offline && r.Enabled("host") && !r.inMaintenance(source, h.Name)
}

func eachOfflineHost(look func(*run, host)) func(*run) {
	return eachHost(func(r *run, h host) {
		if r.offline(h.source, h.Host) {
			look(r, h)
		}
	})
}

func hostOffline(r *run, h host) {
	r.add(h.subject, say("Host %s is offline.", h.name), say("Check its power, its network and corosync."))
}

func offlineGuests(r *run, h host) {
	var guests []*proxmox.Guest
	for i := range h.source.Cluster.Guests {
		if g := &h.source.Cluster.Guests[i]; g.Host == h.Name && !g.Template {
			guests = append(guests, g)
		}
	}
	if len(guests) > 0 {
		r.add(h.subject, say("Host %s holds %s.", h.name, r.guestNames(h.source, guests)), say("Only those that HA manages start elsewhere."))
	}
}

// eachOfflineHostOf looks at each offline host that has nodes of the source.
func (r *run) eachOfflineHostOf(source *kube.Snapshot, look func(h host, subject Subject, nodes []*kube.Node)) {
	eachOfflineHost(func(r *run, h host) {
		var nodes []*kube.Node
		for i := range source.Nodes {
			if n := r.placed[&source.Nodes[i]]; n != nil && n.Host != nil && n.Host.Host == h.Host {
				nodes = append(nodes, n.Node)
			}
		}
		if len(nodes) > 0 {
			look(h, Subject{PVECluster: h.source.Name, PVEHost: h.Name, KubeCluster: source.Name}, nodes)
		}
	})(r)
}

// offlineWorkloads counts terminating pods too: those of a dead node stay so, and
// a StatefulSet does not replace them.
func offlineWorkloads(r *run, source *kube.Snapshot) {
	if !source.Known.Pods {
		return
	}
	name := func(w kube.Workload) prose.Text { return ownerName(source, w) }
	var serving map[unique.Handle[kube.Workload]]bool
	r.eachOfflineHostOf(source, func(h host, subject Subject, nodes []*kube.Node) {
		if serving == nil {
			serving = r.servingWorkloads(source)
		}
		lost := map[kube.Workload]int{}
		for _, n := range nodes {
			for _, pod := range n.Allocation.Pods {
				if pod.Workload != (unique.Handle[kube.Workload]{}) {
					lost[pod.Workload.Value()]++
				}
			}
		}
		var weakened []kube.Workload
		for _, w := range slices.SortedFunc(maps.Keys(lost), CompareWorkloads) {
			if serving[unique.Make(w)] {
				weakened = append(weakened, w)
				continue
			}
			about := subject
			about.Namespace, about.WorkloadKind, about.Workload = w.Namespace, w.Kind, w.Name
			r.add(about, say("%s is down: it had %s on %s, and has none that is Ready on a node that is up.", r.of(source, name(w)), words.Plural(lost[w], "pod"), h.name), say("Bring the host back."))
		}
		if len(weakened) > 0 {
			r.addAs(Info, subject, say("%s had pods on %s too, and others elsewhere.", r.of(source, list(weakened, name)), h.name), say("Check that those carry the load."))
		}
	})
}

func (r *run) servingWorkloads(source *kube.Snapshot) map[unique.Handle[kube.Workload]]bool {
	serving := map[unique.Handle[kube.Workload]]bool{}
	for i := range source.Nodes {
		for pod, serves := range r.placed[&source.Nodes[i]].Replicas {
			serving[pod.Workload] = serving[pod.Workload] || serves
		}
	}
	return serving
}

// CompareWorkloads orders by namespace, name and kind.
func CompareWorkloads(a, b kube.Workload) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

func offlineGameServers(r *run, source *kube.Snapshot) {
	r.eachOfflineHostOf(source, func(h host, subject Subject, nodes []*kube.Node) {
		down := map[string]bool{}
		for _, n := range nodes {
			down[n.Name] = true
		}
		eachGameSet(func(r *run, set gameSet) {
			if set.subject.KubeCluster != source.Name {
				return
			}
			lost, occupied := 0, 0
			for _, server := range set.Servers {
				if !down[server.Node] {
					continue
				}
				lost++
				if server.Occupied == maybe.Yes {
					occupied++
				}
			}
			if lost > 0 {
				set.subject.PVECluster, set.subject.PVEHost = subject.PVECluster, subject.PVEHost
				r.add(set.subject, say("%s had %s on %s, %d occupied.", set.name, words.Plural(lost, "game server"), h.name, occupied),
					say("Check that it has free servers elsewhere."))
			}
		})(r)
	})
}
