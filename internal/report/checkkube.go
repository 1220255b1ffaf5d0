package report

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// checkKubernetes finds what is wrong in one Kubernetes cluster now.
func (b *builder) checkKubernetes(source *kube.Snapshot) {
	for i := range source.Nodes {
		n := &source.Nodes[i]
		subject, name, placed := Subject{KubeCluster: source.Name, Node: n.Name}, b.of(source, "Node "+n.Name), b.placed[n]
		if placed != nil && placed.Guest != nil {
			subject.PVECluster, subject.PVEHost, subject.VMID = placed.Host.Source.Name, placed.Host.Name, placed.Guest.VMID
			b.checkFooting(placed, subject, name)
		}
		if b.on.node {
			b.checkNode(n, subject, name)
		}
	}
	if waiting := source.Unscheduled; b.on.node && waiting != nil && len(waiting.Pods) > 0 {
		b.add(Warning, "pods_unscheduled", Subject{KubeCluster: source.Name},
			fmt.Sprintf("%s has %s waiting for a node.", b.of(source, "The scheduler"), words.Plural(len(waiting.Pods), "pod")),
			"See why with kubectl events -A.")
	}
	for i := range source.Kruise {
		set := &source.Kruise[i]
		if crashed := int(set.States.Get("Crash")); b.on.gameServer && crashed > 0 {
			subject, where := Subject{KubeCluster: source.Name, Namespace: set.Namespace}, "Namespace "+set.Namespace
			if set.Name != "" {
				subject.WorkloadKind, subject.Workload, where = "GameServerSet", set.Name, "GameServerSet "+set.Namespace+"/"+set.Name
			}
			b.add(Warning, "gameservers_crashed", subject, fmt.Sprintf("%s has %s.", b.of(source, where), words.Plural(crashed, "crashed game server")),
				fmt.Sprintf("Look for state Crash in kubectl get gs -n %s, and read the pod's log.", set.Namespace))
		}
	}
}

func (b *builder) checkNode(n *kube.Node, subject Subject, name string) {
	if !n.Ready() {
		cause, fix := b.whyNotReady(b.placed[n])
		b.add(Warning, "node_not_ready", subject, fmt.Sprintf("%s is not Ready%s.", name, cause), fix)
	}
	var troubles []string
	for _, c := range n.Conditions {
		if c.Status == "true" && slices.Contains([]string{"MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"}, c.Type) {
			troubles = append(troubles, c.Type)
		}
	}
	if len(troubles) > 0 {
		b.add(Warning, "node_condition", subject, fmt.Sprintf("%s reports %s.", name, words.Join(troubles, "and")), "Run kubectl describe node "+n.Name+".")
	}
	if n.Unschedulable {
		b.add(Info, "node_cordoned", subject, name+" is cordoned.", "When the work is done, run kubectl uncordon "+n.Name+".")
	}
}

// whyNotReady looks for the cause in the layers below the node.
func (b *builder) whyNotReady(n *placement.Node) (cause, fix string) {
	switch {
	case n == nil || n.Guest == nil:
	case b.on.host && n.Host.State == proxmox.Offline:
		return fmt.Sprintf(": its host %s is offline", b.hostName(n.Host.Source, n.Host.Name)), "Bring the host back."
	case b.on.guest && n.Guest.Running() == maybe.No:
		return fmt.Sprintf(": %s is %s", b.guestName(n.Guest), n.Guest.State), "Start the guest, or delete the node."
	}
	return "", "Check its kubelet and its network."
}

// checkFooting finds where a node and the guest beneath it disagree.
func (b *builder) checkFooting(n *placement.Node, subject Subject, name string) {
	if n.ReadyOnStoppedGuest() == maybe.Yes {
		b.add(Warning, "node_ready_on_stopped_guest", subject, fmt.Sprintf("%s is Ready, but %s is not running.", name, b.guestName(n.Guest)),
			"Start the guest. If the node runs elsewhere, give it an override in the config file.")
	}
	if unbacked := n.UnbackedMemory(); unbacked.Value > 0 {
		fix := "Turn off ballooning, or raise the VM's minimum memory to its full size."
		switch {
		case n.Guest.Kind == proxmox.LXC:
			fix = "Raise the container's memory, or have the kubelet reserve the difference."
		case n.Guest.Config != nil && !n.Guest.Config.Balloon.Known:
			fix = "Restart the kubelet, which reads the memory size only when it starts."
		}
		b.add(Warning, "node_memory_unbacked", subject,
			fmt.Sprintf("%s counts on %s that %s is not guaranteed.", name, words.Quantity(unbacked, words.Byte), b.guestName(n.Guest)), fix)
	}
	if n.ZoneStale() == maybe.Yes {
		b.add(Warning, "node_zone_stale", subject,
			fmt.Sprintf("%s runs on %s, but the scheduler takes it to be on %s.", name, n.Host.Name, n.Zone),
			"Set its label topology.kubernetes.io/zone to "+n.Host.Name+".")
	}
}
