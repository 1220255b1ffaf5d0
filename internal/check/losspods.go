package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func (r *run) workloadName(c outage.WorkloadStop) prose.Text {
	source := c.Kube.Cluster.Source
	return r.of(source, ownerName(source, c.Workload.Workload))
}

func workloadStops(r *run, c outage.WorkloadStops) (message, fix prose.Text) {
	why := "all its pods run there"
	fix = say("Spread them over hosts with a topology spread constraint.")
	switch {
	case c.Hangs:
		why = "its pods run there, or on nodes that lose their disks"
		fix = say("Move the disks of those nodes to a storage that outlives the host.")
	case c.Workload.Elsewhere > 0:
		why = "its other pods are not Ready, or are on nodes that are down"
		fix = say("Bring those back first.")
	case !slices.ContainsFunc(c.Drained, func(f pods.Result) bool { return !f.Pinned }):
		fix = say("They cannot move, since their volumes are %s. Add a replica on another host.", r.pinnedTo(c.Kube))
	case !c.Kube.TakesPods:
		fix = say("No node elsewhere takes pods, so plan for the downtime.")
	case c.Drained[0].Fate == pods.Pending:
		fix = say("They cannot move. For one of them, %s. Change that, or add a replica on another host.", whyPending(c.Drained[0]))
	}
	message = say("%s stops %s: %s.", r.losing(c.Kube.Hosts...), r.workloadName(c.WorkloadStop), why)
	return prose.Sentences(message, widerEffect(c.WorkloadStop)), fix
}

func onlyPodStops(r *run, c outage.OnlyPodStops) (message, fix prose.Text) {
	where, until := "there", ""
	fix = r.howToMove(c.Kube, c.Drained[0])
	if c.Hangs {
		where = "on a node that loses its disks"
		fix = say("Move the disks of that node to a storage that outlives the host.")
	}
	if !r.planning() && !c.Restarts {
		until = ", and may stay down until that node is back"
	}
	message = say("%s interrupts %s: its only pod runs %s%s.", r.losing(c.Kube.Hosts...), r.workloadName(c.WorkloadStop), where, until)
	return prose.Sentences(message, widerEffect(c.WorkloadStop)), fix
}

// howToMove advises a drain only for a pod that it could move.
func (r *run) howToMove(k *outage.KubeOutcome, drain pods.Result) prose.Text {
	switch {
	case drain.Pinned:
		return say("It cannot move, since its volume is %s. Add a replica, or accept the downtime.", r.pinnedTo(k))
	case drain.Fate == pods.Pending:
		return say("It cannot move: %s. Change that, or accept the downtime.", whyPending(drain))
	case drain.Fate == pods.Refused:
		return say("It cannot move while the budget %s refuses. Add a replica, or accept the downtime.", drain.Budgets[0].String())
	case drain.Fate == pods.Stays:
		return say("A drain does not move it, so accept the downtime.")
	case r.planning():
		return say("It may get no node until the host is back.")
	}
	return say("Move the pod first, or accept the downtime.")
}

func (r *run) pinnedTo(k *outage.KubeOutcome) prose.Text {
	if len(k.Hosts) > 1 {
		return say("pinned to one of these Proxmox hosts")
	}
	return say("pinned to the Proxmox host %s", r.hostName(k.Hosts[0]))
}

func whyPending(f pods.Result) string {
	switch f.Reason {
	case pods.Resources:
		return "no other node has room for its " + words.Join(f.Lacks, "and")
	case pods.Taint:
		return "every other node is down, is cordoned, or has a taint that it does not tolerate"
	case pods.NodeAffinity:
		return "no other node fits its node selector or affinity"
	case pods.PodAffinity:
		return "its pod affinity or anti-affinity allows no other node"
	case pods.Spread:
		return "its topology spread allows no other node"
	case pods.Ports:
		return "its host port is taken on every other node"
	}
	return "no other node can take its volume"
}

func barePodStops(r *run, c outage.BarePodStops) (message, fix prose.Text) {
	source := c.Kube.Cluster.Source
	return say("%s ends %s for good: it has no controller.", r.losing(c.Kube.Hosts...), r.of(source, r.podNames(source, c.Pod))),
		say("Let it finish, or be ready to create it again.")
}

func volumePinned(r *run, c outage.VolumePinned) (message, fix prose.Text) {
	whose := "its volume is"
	if len(c.Pods) > 1 {
		whose = "their volumes are"
	}
	return say("%s cannot move: %s %s.", r.of(c.Kube.Cluster.Source, r.fateNames(c.Kube, c.Pods)).Capital(), whose, r.pinnedTo(c.Kube)),
		say("Such a pod waits until the host is back, which is normal while its siblings serve.")
}

func podsWaiting(r *run, c outage.PodsWaiting) (message, fix prose.Text) {
	return r.waiting(c.Kube.Cluster.Source, c.Pods...)
}

func (r *run) waiting(source *kube.Snapshot, all ...*kube.Pod) (message, fix prose.Text) {
	return say("%s %s waiting for a node already.", r.of(source, r.podNames(source, all...)).Capital(), isOrAre(len(all))),
		say("To see why: `kubectl get events -A --field-selector reason=FailedScheduling`")
}

func noRoomForPods(r *run, c outage.NoRoomForPods) (message, fix prose.Text) {
	var lacks []string
	for _, f := range c.Pods {
		lacks = append(lacks, f.Lacks...)
	}
	slices.Sort(lacks)
	lacks = slices.Compact(lacks)
	for i, resource := range lacks {
		asked := 0.0
		for _, f := range c.Pods {
			asked = max(asked, f.Pod.SpecRequests.Get(resource).Base())
		}
		if resource == kube.Pods {
			lacks[i] = "pod slots"
		} else {
			lacks[i] += " (up to " + words.Quantity(maybe.Of(asked), kube.Unit(resource)) + " a pod)"
		}
	}
	who := r.of(c.Kube.Cluster.Source, r.fateNames(c.Kube, c.Pods))
	if slices.ContainsFunc(c.Pods, func(f pods.Result) bool { return f.Fate != pods.Pending }) {
		who = say("some of %s", who)
	}
	return say("%s leaves %s with nowhere to go: the nodes that would do are short of %s.", r.losing(c.Kube.Hosts...), who, words.Join(lacks, "and")),
		say("Add or grow such a node on another host, or lower requests.")
}
