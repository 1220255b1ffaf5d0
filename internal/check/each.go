package check

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// eachCluster looks at each Proxmox source that is up.
func eachCluster(look func(*run, *proxmox.Snapshot)) func(*run) {
	return func(r *run) {
		for _, source := range r.Proxmox {
			if source.Cluster != nil {
				look(r, source)
			}
		}
	}
}

// host is a host that a check looks at.
type host struct {
	*proxmox.Host
	source  *proxmox.Snapshot
	subject Subject
	name    prose.Text // as --host takes it
}

func eachHost(look func(*run, host)) func(*run) {
	return eachCluster(func(r *run, source *proxmox.Snapshot) {
		for i := range source.Cluster.Hosts {
			h := &source.Cluster.Hosts[i]
			look(r, host{h, source, Subject{PVECluster: source.Name, PVEHost: h.Name}, r.hostIn(source, h.Name)})
		}
	})
}

// guest is a guest that a check looks at.
type guest struct {
	*proxmox.Guest
	source *proxmox.Snapshot
}

func (g guest) subject() Subject { return outage.GuestSubject(g.source, g.Guest) }

// guestOnHost starts a sentence, as in "VM 100 (db) on pve1".
func (r *run) guestOnHost(g guest) prose.Text {
	return say("%s on %s", r.GuestName(g.source, g.Guest).Capital(), r.hostIn(g.source, g.Host))
}

// eachGuest passes over templates.
func eachGuest(look func(*run, guest)) func(*run) {
	return eachCluster(func(r *run, source *proxmox.Snapshot) {
		for i := range source.Cluster.Guests {
			if g := &source.Cluster.Guests[i]; !g.Template {
				look(r, guest{g, source})
			}
		}
	})
}

func eachKubernetes(look func(*run, *kube.Snapshot)) func(*run) {
	return func(r *run) {
		for _, source := range r.Kubernetes {
			look(r, source)
		}
	}
}

// node is a node that a check looks at. Without placement it is unmatched.
type node struct {
	*placement.Node
	source *kube.Snapshot
}

func (n node) subject() Subject {
	subject := Subject{KubeCluster: n.source.Name, Node: n.Name}
	if n.Host != nil {
		subject.PVECluster, subject.PVEHost = n.Host.Source.Name, n.Host.Name
	}
	if n.Guest != nil {
		subject.VMID = n.Guest.VMID
	}
	return subject
}

func (r *run) nodeName(n node) prose.Text {
	return r.of(n.source, say("Node %s", NodeName(n.source, n.Name)))
}

func eachNode(look func(*run, node)) func(*run) {
	return eachKubernetes(func(r *run, source *kube.Snapshot) {
		for i := range source.Nodes {
			placed := r.placed[&source.Nodes[i]]
			if placed == nil {
				placed = &placement.Node{Node: &source.Nodes[i]}
			}
			look(r, node{placed, source})
		}
	})
}
