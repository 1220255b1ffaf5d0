package check

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// ControlPlaneDegraded is the check that concerns every node of a cluster.
const ControlPlaneDegraded = "control_plane_degraded"

func nodeChecks() []Check {
	const noMajority = "no majority of its members is Ready"
	return []Check{
		{
			ID: ControlPlaneDegraded, Severity: Critical, Doc: noMajority + "; it takes `node` or `placement`, and no Proxmox", Run: eachKubernetes(controlPlaneNotReady),
			Causes: []outage.Kind{outage.ControlPlaneDegraded}, CauseDoc: noMajority,
			Explain: func(r *run, c *outage.Cause) {
				controlPlaneDegraded(r, c.Kube.Cluster.Source, c.Kube.ControlPlane.ControlPlane)
			},
		},
		{ID: "node_not_ready", Severity: Warning, Collector: "node", Doc: "it names the stopped guest or offline host, if that is why", Run: eachNode(nodeNotReady)},
		{ID: "node_condition", Severity: Warning, Collector: "node", Doc: "memory, disk or PID pressure, or no network", Run: eachNode(nodeCondition)},
		{ID: "node_ready_on_stopped_guest", Severity: Warning, Collector: "placement", Doc: "Kubernetes trusts a node whose guest is not running", Run: eachNode(nodeReadyOnStoppedGuest)},
		{ID: "node_memory_unbacked", Severity: Warning, Collector: "placement", Doc: "a node offers more memory than its guest is guaranteed", Run: eachNode(nodeMemoryUnbacked)},
		{ID: "node_zone_stale", Severity: Warning, Collector: "placement", Doc: "its zone label names another host", Run: eachNode(nodeZoneStale)},
		{ID: "node_cordoned", Severity: Info, Collector: "node", Doc: "it is unschedulable", Run: eachNode(nodeCordoned)},
		{ID: "pods_unscheduled", Severity: Warning, Collector: "node", Doc: "a pod is bound to no node", Run: eachKubernetes(podsUnscheduled)},
	}
}

func controlPlaneNotReady(r *run, source *kube.Snapshot) {
	if !r.Enabled("node") && !r.Enabled("placement") {
		return
	}
	unplaced := &placement.Cluster{Source: source, Nodes: make([]placement.Node, len(source.Nodes))}
	for i := range source.Nodes {
		unplaced.Nodes[i].Node = &source.Nodes[i]
	}
	controlPlaneDegraded(r, source, outage.NewControlPlane(unplaced))
}

func controlPlaneDegraded(r *run, source *kube.Snapshot, plane *outage.ControlPlane) {
	if plane.Degraded() {
		r.add(Subject{KubeCluster: source.Name},
			fmt.Sprintf("%s has no majority of Ready members.", r.of(source, "The control plane")), "Bring back "+nodeNames(plane.NotReady())+".")
	}
}

func nodeNotReady(r *run, n node) {
	if n.Ready() {
		return
	}
	cause, fix := "", "Check its kubelet and its network."
	switch {
	case n.Host != nil && r.Enabled("host") && n.Host.State == proxmox.Offline:
		cause, fix = fmt.Sprintf(": its host %s is offline", r.hostName(n.Host)), "Bring the host back."
	case n.Guest != nil && r.Enabled("guest") && n.Guest.Running() == maybe.No:
		cause, fix = fmt.Sprintf(": %s is %s", r.GuestName(n.Guest), n.Guest.State), revive(n.Guest)+", or delete the node."
	}
	r.add(n.subject(), fmt.Sprintf("%s is not Ready%s.", r.nodeName(n), cause), fix)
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
		r.add(n.subject(), fmt.Sprintf("%s reports %s.", r.nodeName(n), words.Join(troubles, "and")), "Run kubectl describe node "+words.Shell(n.Name)+".")
	}
}

func nodeReadyOnStoppedGuest(r *run, n node) {
	if n.ReadyOnStoppedGuest() == maybe.Yes {
		r.add(n.subject(), fmt.Sprintf("%s is Ready, but %s is not running.", r.nodeName(n), r.GuestName(n.Guest)),
			revive(n.Guest)+". If the node runs elsewhere, give it an override in the config file.")
	}
}

func nodeMemoryUnbacked(r *run, n node) {
	unbacked := n.UnbackedMemory()
	if unbacked.Value <= 0 {
		return
	}
	fix := "Turn off ballooning, or raise the VM's minimum memory to its full size."
	switch {
	case n.Guest.Kind == proxmox.LXC || n.SharesGuest:
		fix = "Raise the guest's memory, or have the kubelet reserve the difference."
	case n.Guest.Config != nil && !n.Guest.Config.Balloon.Known:
		fix = "Restart the kubelet, which reads the memory size only when it starts."
	}
	r.add(n.subject(), fmt.Sprintf("%s counts on %s that %s is not guaranteed.", r.nodeName(n), words.Quantity(unbacked, words.Byte), r.GuestName(n.Guest)), fix)
}

func nodeZoneStale(r *run, n node) {
	if n.ZoneStale() == maybe.Yes {
		r.add(n.subject(), fmt.Sprintf("%s runs on %s, but the scheduler takes it to be on %s.", r.nodeName(n), n.Host.Name, n.Zone),
			"Set its label topology.kubernetes.io/zone to "+n.Host.Name+".")
	}
}

func nodeCordoned(r *run, n node) {
	if n.Unschedulable {
		r.add(n.subject(), r.nodeName(n)+" is cordoned.", "When the work is done, run kubectl uncordon "+words.Shell(n.Name)+".")
	}
}

func podsUnscheduled(r *run, source *kube.Snapshot) {
	if waiting := source.Unscheduled; waiting != nil && len(waiting.Pods) > 0 {
		r.add(Subject{KubeCluster: source.Name},
			fmt.Sprintf("%s has %s waiting for a node.", r.of(source, "The scheduler"), words.Plural(len(waiting.Pods), "pod")),
			"See why with kubectl events -A.")
	}
}
