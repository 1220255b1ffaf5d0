package check

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func nodeChecks() []Check {
	const noMajority = "no majority of its members is Ready"
	return []Check{
		{
			ID: "control_plane_degraded", Severity: Critical, Collector: "placement", Doc: noMajority, Run: controlPlanesDegraded,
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

func controlPlanesDegraded(r *run) {
	for i := range r.Placement.Clusters {
		c := &r.Placement.Clusters[i]
		controlPlaneDegraded(r, c.Source, outage.NewControlPlane(c))
	}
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
		cause, fix = fmt.Sprintf(": %s is %s", r.guestName(n.Guest), n.Guest.State), revive(n.Guest)+", or delete the node."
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

func nodeCondition(r *run, n node) {
	var troubles []string
	for _, c := range n.Conditions {
		if c.Status == "true" && slices.Contains([]string{"MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"}, c.Type) {
			troubles = append(troubles, c.Type)
		}
	}
	if len(troubles) > 0 {
		r.add(n.subject(), fmt.Sprintf("%s reports %s.", r.nodeName(n), words.Join(troubles, "and")), "Run kubectl describe node "+n.Name+".")
	}
}

func nodeReadyOnStoppedGuest(r *run, n node) {
	if n.ReadyOnStoppedGuest() == maybe.Yes {
		r.add(n.subject(), fmt.Sprintf("%s is Ready, but %s is not running.", r.nodeName(n), r.guestName(n.Guest)),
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
	r.add(n.subject(), fmt.Sprintf("%s counts on %s that %s is not guaranteed.", r.nodeName(n), words.Quantity(unbacked, words.Byte), r.guestName(n.Guest)), fix)
}

func nodeZoneStale(r *run, n node) {
	if n.ZoneStale() == maybe.Yes {
		r.add(n.subject(), fmt.Sprintf("%s runs on %s, but the scheduler takes it to be on %s.", r.nodeName(n), n.Host.Name, n.Zone),
			"Set its label topology.kubernetes.io/zone to "+n.Host.Name+".")
	}
}

func nodeCordoned(r *run, n node) {
	if n.Unschedulable {
		r.add(n.subject(), r.nodeName(n)+" is cordoned.", "When the work is done, run kubectl uncordon "+n.Name+".")
	}
}

func podsUnscheduled(r *run, source *kube.Snapshot) {
	if waiting := source.Unscheduled; waiting != nil && len(waiting.Pods) > 0 {
		r.add(Subject{KubeCluster: source.Name},
			fmt.Sprintf("%s has %s waiting for a node.", r.of(source, "The scheduler"), words.Plural(len(waiting.Pods), "pod")),
			"See why with kubectl events -A.")
	}
}
