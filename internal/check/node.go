package check

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// ControlPlaneDegraded is the check that concerns every node of a cluster.
const ControlPlaneDegraded = "control_plane_degraded"

func nodeChecks() []Check {
	const noMajority = "the Kubernetes control plane lacks a majority of Ready members"
	return []Check{
		{
			ID: ControlPlaneDegraded, Severity: Critical, Whole: true, Run: eachKubernetes(controlPlaneNotReady),
			Doc: noMajority + ". This check needs the collector `node` or `placement`", CauseDoc: noMajority,
			Words: []wording{wordedBy(func(r *run, c outage.ControlPlaneDegraded) (message, fix prose.Text) {
				return r.withoutMajority(c.Kube.Cluster.Source, c.Kube.ControlPlane.ControlPlane)
			})},
		},
		{
			ID: "node_not_ready", Severity: Warning, Collector: "node", Whole: true, Run: eachNode(nodeNotReady),
			Doc: "a node is not Ready. If a stopped guest or an offline host is the cause, the finding names it",
		},
		{
			ID: "node_condition", Severity: Warning, Collector: "node", Run: eachNode(nodeCondition),
			Doc: "a node reports memory, disk or PID pressure, or has no network",
		},
		{
			ID: "node_ready_on_stopped_guest", Severity: Warning, Collector: "placement", Run: eachNode(nodeReadyOnStoppedGuest),
			Doc: "a node is Ready although its guest is not running",
		},
		{ID: "node_memory_unbacked", Severity: Warning, Collector: "placement", Doc: "a node offers more memory than its guest is guaranteed", Run: eachNode(nodeMemoryUnbacked)},
		{
			ID: "node_zone_stale", Severity: Warning, Collector: "placement", Run: eachNode(nodeZoneStale),
			Doc: "a node's zone label names a host that the node is not on",
		},
		{ID: "node_cordoned", Severity: Info, Collector: "node", Doc: "a node is cordoned", Run: eachNode(nodeCordoned)},
		{
			ID: "pods_unscheduled", Severity: Warning, Collector: "node", Whole: true, Reads: []string{kube.PartPods},
			Doc: "a pod is waiting for a node", Run: eachKubernetes(podsUnscheduled),
		},
	}
}

func controlPlaneNotReady(r *run, source *kube.Snapshot) {
	if !r.Enabled("node") && !r.Enabled("placement") {
		return
	}
	if plane := unplacedControlPlane(source); plane.Degraded() {
		message, fix := r.withoutMajority(source, plane)
		r.add(Subject{KubeCluster: source.Name}, message, fix)
	}
}

func (r *run) withoutMajority(source *kube.Snapshot, plane *outage.ControlPlane) (message, fix prose.Text) {
	return say("%s has no majority of Ready members.", r.of(source, say("The control plane"))), say("Bring back %s.", nodeNames(source, plane.NotReady()))
}

func nodeNotReady(r *run, n node) {
	if n.Ready() {
		return
	}
	var cause prose.Text
	fix := say("Check its kubelet and its network.")
	switch {
	case n.Host != nil && r.Enabled("host") && n.Host.State == proxmox.Offline:
		cause = say(": its host %s is offline", r.hostName(n.Host))
		fix = say("Bring the host back.")
	case n.Guest != nil && r.Enabled("guest") && n.Guest.Running() == maybe.No:
		cause = say(": %s is %s", r.GuestName(n.Host.Source, n.Guest), n.Guest.State)
		fix = say("%s, or delete the node.", revive(n.Guest))
	}
	r.add(n.subject(), say("%s is not Ready%s.", r.nodeName(n), cause), fix)
}

// revive says how to get a guest running. One that holds memory cannot be started.
func revive(g *proxmox.Guest) string {
	if g.HoldsMemory() == maybe.Yes {
		return "Find out why, and resume the guest"
	}
	return "Start the guest"
}

// Unhealthy reports whether a node's condition is known to mean trouble.
func Unhealthy(condition, status string) bool {
	if condition == "Ready" {
		return status != "true"
	}
	return status == "true" && slices.Contains([]string{"MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"}, condition)
}

func nodeCondition(r *run, n node) {
	var troubles []string
	for _, c := range n.Conditions {
		if c.Type != "Ready" && Unhealthy(c.Type, c.Status) {
			troubles = append(troubles, c.Type)
		}
	}
	if len(troubles) > 0 {
		r.add(n.subject(), say("%s reports %s.", r.nodeName(n), words.Join(troubles, "and")), say("Run `kubectl describe node %s`.", n.Name))
	}
}

func nodeReadyOnStoppedGuest(r *run, n node) {
	if n.ReadyOnStoppedGuest() == maybe.Yes {
		r.add(n.subject(), say("%s is Ready, but %s is not running.", r.nodeName(n), r.GuestName(n.Host.Source, n.Guest)),
			say("%s. If the node runs elsewhere, give it an override in the config file.", revive(n.Guest)))
	}
}

func nodeMemoryUnbacked(r *run, n node) {
	unbacked := n.UnbackedMemory()
	if unbacked.Value() <= 0 {
		return
	}
	fix := say("Turn off ballooning, or raise the VM's minimum memory to its full size.")
	switch {
	case n.Guest.Kind == proxmox.LXC || n.SharesGuest:
		fix = say("Raise the guest's memory, or have the kubelet reserve the difference.")
	case n.Guest.Config != nil && !n.Guest.Config.Balloon.Known():
		fix = say("Restart the kubelet, which reads the memory size only when it starts.")
	}
	r.add(n.subject(), say("%s counts on %s that %s is not guaranteed.", r.nodeName(n), words.Quantity(unbacked, words.Byte), r.GuestName(n.Host.Source, n.Guest)), fix)
}

func nodeZoneStale(r *run, n node) {
	if n.ZoneStale() == maybe.Yes {
		r.add(n.subject(), say("%s runs on %s, but the scheduler takes it to be on %s.", r.nodeName(n), peer(n.Host.Source, n.Host.Name), peer(n.Host.Source, n.Zone)),
			say("Set its label topology.kubernetes.io/zone to %s.", n.Host.Name))
	}
}

func nodeCordoned(r *run, n node) {
	if n.Unschedulable {
		r.add(n.subject(), say("%s is cordoned.", r.nodeName(n)), say("When the work is done, run `kubectl uncordon %s`.", n.Name))
	}
}

func podsUnscheduled(r *run, source *kube.Snapshot) {
	switch waiting := source.Unscheduled; {
	case waiting == nil || len(waiting.Pods) == 0:
	case r.wholeOnly:
		r.addEachWaitingPod(source)
	default:
		r.add(Subject{KubeCluster: source.Name},
			say("%s has %s waiting for a node.", r.of(source, say("The scheduler")), words.Plural(len(waiting.Pods), "pod")),
			say("See why with `kubectl events -A`."))
	}
}

// addEachWaitingPod gives each pod a finding of its own, so that to accept one that waits already hides no other.
func (r *run) addEachWaitingPod(source *kube.Snapshot) {
	byName := func(a, b *kube.Pod) int { return a.Key().Compare(b.Key()) }
	for _, pod := range slices.SortedFunc(slices.Values(source.Unscheduled.Pods), byName) {
		subject := workloadSubject(source, outage.Owner(pod))
		subject.WorkloadKind = cmp.Or(subject.WorkloadKind, "Pod")
		subject.Pod = pod.Name
		r.add(subject, say("%s is waiting for a node.", r.of(source, r.podNames(source, pod)).Capital()), say("See why with `kubectl events -n %s`.", pod.Namespace))
	}
}
