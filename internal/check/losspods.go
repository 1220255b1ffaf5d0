package check

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func workloadSubject(k *outage.KubeOutcome, w kube.Workload) Subject {
	subject := kubeSubject(k)
	subject.Namespace, subject.WorkloadKind, subject.Workload = w.Namespace, w.Kind, w.Name
	return subject
}

func (r *run) workloadName(c *outage.Cause) string {
	return r.of(c.Kube.Cluster.Source, ownerName(c.Workload.Workload))
}

func workloadAtRisk(r *run, c *outage.Cause) {
	if r.avoidable(c.Kube) && c.Kube.TakesPods {
		workloadStops(r, c)
	}
}

func workloadStops(r *run, c *outage.Cause) {
	fates := c.Kube.DrainOf(c.Workload.Workload)
	why, fix := "all its pods run there", "Spread them over hosts with a topology spread constraint."
	switch {
	case c.Workload.Elsewhere > 0:
		why, fix = "its other pods are not Ready, or are on nodes that are down", "Bring those back first."
	case !slices.ContainsFunc(fates, func(f pods.Result) bool { return !f.Pinned }):
		fix = "They cannot move, since their volumes are " + r.pinnedTo(c.Kube) + ". Add a replica on another host."
	case !c.Kube.TakesPods:
		fix = "No node elsewhere takes pods, so plan for the downtime."
	case fates[0].Fate == pods.Pending:
		fix = "They cannot move. For one of them, " + whyPending(fates[0]) + ". Change that, or add a replica on another host."
	}
	r.add(workloadSubject(c.Kube, c.Workload.Workload), fmt.Sprintf("%s stops %s: %s.", r.losing(c.Kube.Hosts...), r.workloadName(c), why), fix)
}

func onlyPodStops(r *run, c *outage.Cause) {
	r.add(workloadSubject(c.Kube, c.Workload.Workload), fmt.Sprintf("%s interrupts %s: its only pod runs there.", r.losing(c.Kube.Hosts...), r.workloadName(c)),
		r.howToMove(c.Kube, c.Kube.DrainOf(c.Workload.Workload)[0]))
}

// howToMove advises a drain only for a pod that it could move.
func (r *run) howToMove(k *outage.KubeOutcome, drain pods.Result) string {
	switch {
	case drain.Pinned:
		return "It cannot move, since its volume is " + r.pinnedTo(k) + ". Add a replica, or accept the gap."
	case drain.Fate == pods.Pending:
		return "It cannot move: " + whyPending(drain) + ". Change that, or accept the gap."
	case drain.Fate == pods.Refused:
		return "It cannot move while the budget " + drain.Budgets[0].String() + " refuses. Add a replica, or accept the gap."
	case drain.Fate == pods.Stays:
		return "A drain does not move it, so accept the gap."
	case r.planning():
		return "It may get no node until the host is back."
	}
	return "Move the pod first, or accept the gap."
}

func (r *run) pinnedTo(k *outage.KubeOutcome) string {
	if len(k.Hosts) > 1 {
		return "pinned to one of these Proxmox hosts"
	}
	return "pinned to the Proxmox host " + r.hostName(k.Hosts[0])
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

func barePodStops(r *run, c *outage.Cause) {
	pod, subject := c.Pods[0].Pod, kubeSubject(c.Kube)
	subject.Namespace, subject.Node = pod.Namespace, pod.Node
	if r.PodNames {
		subject.Pod = pod.Name
	}
	r.add(subject, fmt.Sprintf("%s ends %s for good: it has no controller.", r.losing(c.Kube.Hosts...), r.of(c.Kube.Cluster.Source, r.podNames(c.Pods))),
		"Let it finish, or be ready to create it again.")
}

func volumePinned(r *run, c *outage.Cause) {
	whose := "its volume is"
	if len(c.Pods) > 1 {
		whose = "their volumes are"
	}
	r.add(workloadSubject(c.Kube, outage.Owner(c.Pods[0].Pod)),
		fmt.Sprintf("%s cannot move: %s %s.", words.Capital(r.of(c.Kube.Cluster.Source, r.podNames(c.Pods))), whose, r.pinnedTo(c.Kube)),
		"Such a pod waits until the host is back, which is normal while its siblings serve.")
}

func podsWaiting(r *run, c *outage.Cause) {
	source := c.Kube.Cluster.Source
	r.add(Subject{KubeCluster: source.Name}, fmt.Sprintf("%s %s waiting for a node already.", words.Capital(r.of(source, r.podNames(c.Pods))), isOrAre(len(c.Pods))),
		"To see why: kubectl get events -A --field-selector reason=FailedScheduling")
}

func podRoomAtRisk(r *run, c *outage.Cause) {
	if r.avoidable(c.Kube) {
		noRoomForPods(r, c)
	}
}

func noRoomForPods(r *run, c *outage.Cause) {
	var lacks []string
	sure := true
	for _, f := range c.Pods {
		lacks, sure = append(lacks, f.Lacks...), sure && f.Fate == pods.Pending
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
	who := r.of(c.Kube.Cluster.Source, r.podNames(c.Pods))
	if !sure {
		who = "some of " + who
	}
	r.add(kubeSubject(c.Kube), fmt.Sprintf("%s leaves %s with nowhere to go: the nodes that would do are short of %s.", r.losing(c.Kube.Hosts...), who, words.Join(lacks, "and")),
		"Add or grow such a node on another host, or lower requests.")
}
