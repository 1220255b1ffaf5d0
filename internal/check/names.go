package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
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
func (o Options) GuestName(g *proxmox.Guest) string {
	switch {
	case !o.Enabled("guest"):
		return GuestLabel("", g.VMID)
	case g.Name == "":
		return GuestLabel(g.Kind, g.VMID)
	}
	return fmt.Sprintf("%s (%s)", GuestLabel(g.Kind, g.VMID), g.Name)
}

func (r *run) guestNames(guests []*proxmox.Guest) string { return list(guests, r.GuestName) }

func (r *run) hostName(h *placement.Host) string { return r.HostName(h.Source, h.Name) }

func (r *run) planning() bool { return r.outcome != nil && r.outcome.Mode == outage.Maintenance }

func (r *run) losing(hosts ...*placement.Host) string {
	if r.planning() {
		return "Rebooting " + list(hosts, r.hostName)
	}
	return "Losing " + list(hosts, r.hostName)
}

// of says which Kubernetes cluster a thing belongs to, where there are several.
func (r *run) of(source *kube.Snapshot, thing string) string {
	if len(r.Kubernetes) > 1 {
		return thing + " of " + source.Name
	}
	return thing
}

func nodeNames(nodes []*placement.Node) string {
	sorted := slices.SortedFunc(slices.Values(nodes), func(a, b *placement.Node) int { return cmp.Compare(a.Name, b.Name) })
	return list(sorted, func(n *placement.Node) string { return n.Name })
}

// list writes "a, b and c".
func list[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return words.Join(names, "and")
}

// hostsSubject names the host only if there is one.
func hostsSubject(hosts ...*placement.Host) Subject {
	subject := Subject{PVECluster: hosts[0].Source.Name}
	if len(hosts) == 1 {
		subject.PVEHost = hosts[0].Name
	}
	return subject
}

func isOrAre(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}

func ownerName(w kube.Workload) string {
	if w.Name == "" {
		return "namespace " + w.Namespace
	}
	return w.Kind + " " + w.Namespace + "/" + w.Name
}

// podNames names pods or, where that is not allowed, what they belong to.
func (r *run) podNames(fates []pods.Result) string {
	if r.PodNames {
		noun := "pods "
		if len(fates) == 1 {
			noun = "pod "
		}
		return noun + list(fates, func(f pods.Result) string { return f.Pod.Key().String() })
	}
	owners := make([]string, len(fates))
	for i, f := range fates {
		owners[i] = ownerName(outage.Owner(f.Pod))
	}
	slices.Sort(owners)
	return words.Plural(len(fates), "pod") + " of " + words.Join(slices.Compact(owners), "and")
}
