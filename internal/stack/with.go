package stack

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Change is something that can be done to a stack on paper.
type Change interface{ apply(*draft) error }

// With returns the stack as it would be after some changes, made in order. The copy shares all
// that the changes do not touch. It does not ask whether Proxmox or Kubernetes would allow a change.
func (s *Snapshot) With(changes ...Change) (*Snapshot, error) {
	return s.WithIn(&Scratch{}, changes...)
}

// Scratch is memory for copies of a snapshot that are needed one after another. The zero value is ready for use.
type Scratch struct {
	guests map[string][]proxmox.Guest // by cluster
}

// WithIn is With, but overwrites the last copy that was made in the scratch. Most of a large copy is its list of guests.
func (s *Snapshot) WithIn(scratch *Scratch, changes ...Change) (*Snapshot, error) {
	if scratch.guests == nil {
		scratch.guests = map[string][]proxmox.Guest{}
	}
	d := &draft{Snapshot: *s, original: s, scratch: scratch}
	d.Proxmox = slices.Clone(s.Proxmox)
	d.Kubernetes = slices.Clone(s.Kubernetes)
	for _, change := range changes {
		if err := change.apply(d); err != nil {
			return nil, err
		}
	}
	if s.Placement != nil {
		d.Placement = s.Placement.On(d.Proxmox, d.Kubernetes)
	}
	return &d.Snapshot, nil
}

// draft is a snapshot that is being changed. It copies a source when that is first touched.
type draft struct {
	Snapshot
	original *Snapshot
	scratch  *Scratch
}

// cluster returns a Proxmox cluster whose lists can be changed. What their items point to is still shared.
func (d *draft) cluster(name string) (*proxmox.Cluster, error) {
	i := slices.IndexFunc(d.Proxmox, func(p *proxmox.Snapshot) bool { return p.Name == name })
	if i < 0 || d.Proxmox[i].Cluster == nil {
		return nil, fmt.Errorf("no Proxmox cluster %q is known", name)
	}
	if d.Proxmox[i] == d.original.Proxmox[i] {
		source := *d.Proxmox[i]
		c := *source.Cluster
		c.Hosts = slices.Clone(c.Hosts)
		c.Guests = append(d.scratch.guests[name][:0], c.Guests...)
		d.scratch.guests[name] = c.Guests
		c.Storages = slices.Clone(c.Storages)
		c.Replications = slices.Clone(c.Replications)
		source.Cluster = &c
		source.Last = &c
		d.Proxmox[i] = &source
	}
	return d.Proxmox[i].Cluster, nil
}

func (d *draft) guest(pveCluster string, vmid int) (*proxmox.Cluster, *proxmox.Guest, error) {
	c, err := d.cluster(pveCluster)
	if err == nil && c.Guest(vmid) == nil {
		err = fmt.Errorf("%s has no guest %d", pveCluster, vmid)
	}
	if err != nil {
		return nil, nil, err
	}
	return c, c.Guest(vmid), nil
}

func (d *draft) host(pveCluster, name string) (*proxmox.Cluster, *proxmox.Host, error) {
	c, err := d.cluster(pveCluster)
	if err == nil && c.Host(name) == nil {
		err = fmt.Errorf("%s has no host %q", pveCluster, name)
	}
	if err != nil {
		return nil, nil, err
	}
	return c, c.Host(name), nil
}

// kubernetes returns a Kubernetes cluster whose list of nodes can be changed.
func (d *draft) kubernetes(name string) (*kube.Snapshot, error) {
	i := slices.IndexFunc(d.Kubernetes, func(k *kube.Snapshot) bool { return k.Name == name })
	if i < 0 {
		return nil, errors.New("there is no Kubernetes cluster " + name)
	}
	if d.Kubernetes[i] == d.original.Kubernetes[i] {
		source := *d.Kubernetes[i]
		source.Nodes = slices.Clone(source.Nodes)
		d.Kubernetes[i] = &source
	}
	return d.Kubernetes[i], nil
}

// node returns a node whose record can be changed, and its cluster.
func (d *draft) node(kubeCluster, name string) (*kube.Snapshot, *kube.Node, error) {
	source, err := d.kubernetes(kubeCluster)
	if err != nil {
		return nil, nil, err
	}
	node := source.Node(name)
	if node == nil {
		return nil, nil, fmt.Errorf("%s has no node %q", kubeCluster, name)
	}
	node.NodeRecord = new(*node.NodeRecord)
	return source, node, nil
}
