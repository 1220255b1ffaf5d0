package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// GuestLabel returns a guest's kind and VMID, as the Proxmox UI writes them.
func GuestLabel(kind string, vmid int) string {
	noun := "guest"
	switch kind {
	case proxmox.QEMU:
		noun = "VM"
	case proxmox.LXC:
		noun = "CT"
	}
	return fmt.Sprintf("%s %d", noun, vmid)
}

// GuestName names a guest in a sentence, as far as the collectors allow.
func (o Options) GuestName(source *proxmox.Snapshot, g *proxmox.Guest) prose.Text {
	name := GuestLabel(g.Kind, g.VMID)
	switch {
	case !o.Enabled("guest"):
		name = GuestLabel("", g.VMID)
	case g.Name != "":
		name += " (" + g.Name + ")"
	}
	return prose.Name(name, outage.GuestSubject(source, g))
}

func (r *run) guestNames(source *proxmox.Snapshot, guests []*proxmox.Guest) prose.Text {
	return list(guests, func(g *proxmox.Guest) prose.Text { return r.GuestName(source, g) })
}

func (r *run) fateName(f outage.GuestFate) prose.Text { return r.GuestName(f.Host.Source, f.Guest) }

// hostIn names a host as --host takes it.
func (r *run) hostIn(source *proxmox.Snapshot, name string) prose.Text {
	return prose.Name(r.HostName(source, name), Subject{PVECluster: source.Name, PVEHost: name})
}

// peer names a host in a sentence that has named its cluster already.
func peer(source *proxmox.Snapshot, name string) prose.Text {
	return prose.Name(name, Subject{PVECluster: source.Name, PVEHost: name})
}

func peers(source *proxmox.Snapshot, names []string) prose.Text {
	return prose.Join(names, "and", func(name string) prose.Text { return peer(source, name) })
}

func (r *run) hostName(h *placement.Host) prose.Text { return r.hostIn(h.Source, h.Name) }

func (r *run) hostNames(hosts []*placement.Host) prose.Text { return list(hosts, r.hostName) }

func clusterName(source *proxmox.Snapshot) prose.Text {
	return prose.Name(source.Name, Subject{PVECluster: source.Name})
}

func (r *run) planning() bool { return r.outcome != nil && r.outcome.Mode == outage.Maintenance }

func (r *run) losing(hosts ...*placement.Host) prose.Text {
	if r.planning() {
		return say("Rebooting %s", r.hostNames(hosts))
	}
	return say("Losing %s", r.hostNames(hosts))
}

// of says which Kubernetes cluster a thing belongs to, where there are several.
func (r *run) of(source *kube.Snapshot, thing prose.Text) prose.Text {
	if len(r.Kubernetes) > 1 {
		return say("%s of %s", thing, prose.Name(source.Name, Subject{KubeCluster: source.Name}))
	}
	return thing
}

// NodeName names a node, without its cluster.
func NodeName(source *kube.Snapshot, name string) prose.Text {
	return prose.Name(name, Subject{KubeCluster: source.Name, Node: name})
}

func nodeNames(source *kube.Snapshot, nodes []*placement.Node) prose.Text {
	sorted := slices.SortedFunc(slices.Values(nodes), func(a, b *placement.Node) int { return cmp.Compare(a.Name, b.Name) })
	return list(sorted, func(n *placement.Node) prose.Text { return NodeName(source, n.Name) })
}

// list writes "a, b and c".
func list[T any](items []T, name func(T) prose.Text) prose.Text {
	return prose.Join(items, "and", name)
}

func isOrAre(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}

func workloadSubject(source *kube.Snapshot, w kube.Workload) Subject {
	return Subject{KubeCluster: source.Name, Namespace: w.Namespace, WorkloadKind: w.Kind, Workload: w.Name}
}

// ownerName names a workload or, for the pods of none, their namespace.
func ownerName(source *kube.Snapshot, w kube.Workload) prose.Text {
	if w.Name == "" {
		return say("namespace %s", w.Namespace)
	}
	return say("%s %s", w.Kind, prose.Name(w.Namespace+"/"+w.Name, workloadSubject(source, w)))
}

// podNames names pods or, where that is not allowed, what they belong to.
func (r *run) podNames(source *kube.Snapshot, all ...*kube.Pod) prose.Text {
	if r.PodNames {
		noun := "pods"
		if len(all) == 1 {
			noun = "pod"
		}
		return say("%s %s", noun, list(all, func(p *kube.Pod) prose.Text { return prose.Plain(p.Key().String()) }))
	}
	owners := make([]kube.Workload, len(all))
	for i, pod := range all {
		owners[i] = outage.Owner(pod)
	}
	slices.SortFunc(owners, CompareWorkloads)
	names := list(slices.Compact(owners), func(w kube.Workload) prose.Text { return ownerName(source, w) })
	return say("%s of %s", words.Plural(len(all), "pod"), names)
}

// fateNames is podNames for the fates of pods.
func (r *run) fateNames(k *outage.KubeOutcome, fates []pods.Result) prose.Text {
	all := make([]*kube.Pod, len(fates))
	for i, f := range fates {
		all[i] = f.Pod
	}
	return r.podNames(k.Cluster.Source, all...)
}
