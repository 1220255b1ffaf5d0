// Package outage says what happens when hosts go away. It is the only place that
// does: metrics, findings and plans only put its outcomes into words. It is a
// pure function of a snapshot.
package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Model is a snapshot, indexed for any number of scenarios. It is not safe for
// concurrent use.
type Model struct {
	snapshot    *stack.Snapshot
	guests      map[*proxmox.Host][]*proxmox.Guest
	clusters    []*cluster
	guestModels map[*proxmox.Snapshot]*guests.Cluster // filled as they are needed
}

// Mode is how hosts go away.
type Mode uint8

// The modes.
const (
	Loss        Mode = iota // they stop now, unprepared
	Maintenance             // one host is emptied as far as it can be, and then rebooted
)

// Scenario is hosts that go away together.
type Scenario struct {
	Hosts     []Target
	Mode      Mode
	CopyDisks bool // in maintenance, also move guests whose local disks must be copied in full
}

// Outcome is what follows from a Scenario.
type Outcome struct {
	Mode       Mode
	Proxmox    []*ProxmoxOutcome // of the clusters that lose a host
	Kubernetes []*KubeOutcome
	Causes     []*Cause // all that bears on the verdict
	NotChecked []string // what could change it, in a word each
}

// New indexes a snapshot, which must have a placement.
func New(snapshot *stack.Snapshot) *Model {
	m := &Model{snapshot: snapshot, guests: map[*proxmox.Host][]*proxmox.Guest{}, guestModels: map[*proxmox.Snapshot]*guests.Cluster{}}
	for _, source := range snapshot.Proxmox {
		if source.Cluster == nil {
			continue
		}
		for i := range source.Cluster.Guests {
			g := &source.Cluster.Guests[i]
			h := source.Cluster.Host(g.Host)
			m.guests[h] = append(m.guests[h], g)
		}
	}
	for i := range snapshot.Placement.Clusters {
		m.clusters = append(m.clusters, m.newCluster(&snapshot.Placement.Clusters[i]))
	}
	return m
}

// Parts returns the parts that an outcome rests on.
func Parts() []string {
	return slices.Concat([]string{
		proxmox.PartStatus, proxmox.PartStorage, proxmox.PartConfig, proxmox.PartHA, proxmox.PartQuorum,
		proxmox.PartMetrics, proxmox.PartHostPressure, // they show statistics that have stopped, and the ZFS cache
		kube.PartNodes, kube.PartPods,
	}, kube.GameParts(), kube.SchedulingParts(), ceph.Parts(), guests.Parts())
}

// Assess works out a scenario.
func (m *Model) Assess(s Scenario) *Outcome {
	if s.Mode == Maintenance {
		return m.maintain(s)
	}
	o := m.Estimate(s)
	for _, p := range o.Proxmox {
		p.simulateLoss(o)
	}
	for _, k := range o.Kubernetes {
		k.simulateLoss(o)
	}
	return o
}

// EachHost assesses the loss of each host alone, in the placement's order. It gives none without a placement.
func EachHost(snapshot *stack.Snapshot) []*Outcome {
	if snapshot.Placement == nil {
		return nil
	}
	m, hosts := New(snapshot), snapshot.Placement.Hosts
	outcomes := make([]*Outcome, len(hosts))
	for i := range hosts {
		outcomes[i] = m.Assess(LossOf(&hosts[i]))
	}
	return outcomes
}

// Estimate is the part of a loss that is cheap enough for a scrape. It has no
// fates, and only some of the causes: its no stands, and its yes does not.
func (m *Model) Estimate(s Scenario) *Outcome {
	o := &Outcome{}
	var lost []*placement.Host
	for _, t := range s.Hosts {
		if t.Host != nil && !slices.Contains(lost, t.Host) {
			lost = append(lost, t.Host)
		}
	}
	m.checkSources(o, s.Hosts)
	if len(lost) == 0 {
		return o
	}
	for _, c := range m.clusters {
		c.assess(o, lost, nil).estimateLoss(o)
	}
	for _, source := range m.snapshot.Proxmox {
		hosts := slices.DeleteFunc(slices.Clone(lost), func(h *placement.Host) bool { return h.Source != source })
		if len(hosts) > 0 {
			m.assessProxmox(o, hosts).estimateLoss(o)
		}
	}
	return o
}

// checkSources finds what keeps the sources from telling.
func (m *Model) checkSources(o *Outcome, targets []Target) {
	vital := []string{proxmox.PartStatus, proxmox.PartHA, proxmox.PartQuorum}
	if len(m.snapshot.Kubernetes) > 0 {
		vital = append(vital, proxmox.PartConfig)
	}
	for _, source := range m.snapshot.Proxmox {
		concerned := slices.ContainsFunc(targets, func(t Target) bool { return slices.Contains(t.sources, source) })
		if concerned && source.Parts.Down(vital...) {
			o.add(Cause{Kind: PartsDown, PVESource: source, Parts: vital})
		}
		if concerned && source.Parts.HadBadInput(Parts()...) {
			o.notChecked(GapBadInput)
		}
	}
	if len(m.snapshot.Kubernetes) == 0 {
		o.notChecked(GapKubernetes)
	}
	for _, source := range m.snapshot.Kubernetes {
		vital := slices.Concat([]string{kube.PartNodes, kube.PartPods}, kube.GameParts(), kube.SchedulingParts())
		if source.Parts.Down(vital...) {
			o.add(Cause{Kind: PartsDown, KubeSource: source, Parts: vital})
		}
		if source.Parts.HadBadInput(Parts()...) {
			o.notChecked(GapBadInput)
		}
		// A dump can lack a kind of object, and then no part is down.
		if (!source.Known.Nodes || !source.Known.Pods) && !source.Parts.Down(kube.PartNodes, kube.PartPods) {
			o.add(Cause{Kind: ObjectsMissing, KubeSource: source})
		}
		if source.Scheduling.Loading && !source.Parts.Down(vital...) {
			o.add(Cause{Kind: ObjectsLoading, KubeSource: source})
		}
	}
}
