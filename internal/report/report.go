// Package report gives people the facts that the collectors give Prometheus:
// what is wrong, what to do about it, and what stands on what. It does no I/O
// on a source.
//
// The JSON form of its types is a stable interface, which docs/json.md describes.
package report

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Report is the whole stack, or one host of it, at one moment.
type Report struct {
	Time         time.Time     `json:"time"`
	Reboot       *Reboot       `json:"reboot,omitempty"` // only in a report on hosts
	Findings     []Finding     `json:"findings"`         // worst first
	Sources      []Source      `json:"sources"`
	PVEClusters  []PVECluster  `json:"pve_clusters"`
	KubeClusters []KubeCluster `json:"kube_clusters"`

	// Verdicts has the answer for each host alone, without fates, in a report on the whole stack.
	Verdicts map[outage.HostKey]*Reboot `json:"-"`

	// Narrowed says that it shows only a part of the stack, so its counts are not the clusters'.
	Narrowed bool `json:"-"`
	AllNodes bool `json:"-"` // it shows no hosts, so a Kubernetes cluster lists the nodes that are in guests too
}

// Finding is drawn as its check gives it.
type Finding = check.Finding

// Subject is what a finding or a step is about.
type Subject = check.Subject

// PVECluster is a Proxmox cluster or a standalone host.
type PVECluster struct {
	Name    string     `json:"pve_cluster"`
	Quorate maybe.Bool `json:"quorate"`
	Hosts   []Host     `json:"hosts"` // nil while the source is down
}

// Host is a host and its guests.
type Host struct {
	HostStatus
	Guests []Guest `json:"guests"`
}

// HostStatus is a host without its guests.
type HostStatus struct {
	Name           string     `json:"pve_host"`
	State          Word       `json:"state"`
	Maintenance    maybe.Bool `json:"maintenance"`
	RebootRequired maybe.Bool `json:"reboot_required"`
	Usage
}

// Guest is a VM or a container.
type Guest struct {
	VMID     int        `json:"vmid"`
	Name     Word       `json:"name"`
	Kind     Word       `json:"kind"`
	Template maybe.Bool `json:"template"`
	State    Word       `json:"state"`
	Usage

	wholeProcess bool
}

// Usage is what a host or a guest has and uses.
type Usage struct {
	CPUCapacity    maybe.Float `json:"cpu_capacity_cores"`
	CPUUsage       maybe.Float `json:"cpu_usage_cores"`
	CPURatio       maybe.Float `json:"cpu_usage_ratio"`
	MemoryCapacity maybe.Float `json:"memory_capacity_bytes"`
	MemoryUsage    maybe.Float `json:"memory_usage_bytes"`
	MemoryRatio    maybe.Float `json:"memory_usage_ratio"`
}

// Enabled says whether the named collector is on. What only a disabled
// collector would export is left out of a report too.
type Enabled func(collector string) bool

// New reports on the whole stack.
func New(a *assessment.Assessment) *Report {
	r := Describe(a.Snapshot, a.Options.Enabled, slices.Clone(a.Findings()))
	r.Verdicts = map[outage.HostKey]*Reboot{}
	model := a.Model()
	for i, o := range a.Losses {
		t := outage.TargetOf(&a.Snapshot.Placement.Hosts[i])
		r.Verdicts[outage.HostKey{PVECluster: t.PVECluster, Name: t.Name}] = newReboot(model, a.Options, []outage.Target{t}, o)
	}
	return r
}

// Describe reports what stands on what, with the findings that it is given.
func Describe(snapshot *stack.Snapshot, enabled Enabled, findings []Finding) *Report {
	return newBuilder(snapshot, enabled).report(findings)
}

// DescribeHosts is Describe without the other hosts, and without the nodes that are known to be on none of these.
func DescribeHosts(snapshot *stack.Snapshot, enabled Enabled, findings []Finding, hosts []outage.Target) *Report {
	b := newBuilder(snapshot, enabled)
	b.only = hosts
	r := b.report(findings)
	r.Narrowed = true
	return r
}

// StackParts returns the parts that a report on the whole stack or on a node needs.
func StackParts() []string { return check.Reads() }

// HostParts returns those that a report on hosts needs, or on whether the stack is whole.
func HostParts() []string { return check.WholeReads() }

// PlanParts returns those that a plan needs.
func PlanParts() []string {
	return append(HostParts(), proxmox.PartBackup, proxmox.PartPools, proxmox.PartBackupHistory, proxmox.PartPackages)
}

// Needs narrows what the collectors read to some parts. A backup server is read in full or not at all.
func Needs(collectors stack.Needs, parts []string) stack.Needs {
	unneeded := func(part string) bool { return part != kube.PartUsage && !slices.Contains(parts, part) }
	collectors.Proxmox = slices.DeleteFunc(slices.Clone(collectors.Proxmox), unneeded)
	collectors.Kubernetes = slices.DeleteFunc(slices.Clone(collectors.Kubernetes), unneeded)
	if unneeded(pbs.PartJobs) {
		collectors.PBS = nil
	}
	return collectors
}

// Label returns the guest's kind and VMID, as the Proxmox UI writes them.
func (g *Guest) Label() string { return check.GuestLabel(string(g.Kind), g.VMID) }

// builder describes one snapshot.
type builder struct {
	*stack.Snapshot
	on      collectors
	placed  map[*kube.Node]*placement.Node // empty without placement
	holding map[*proxmox.Guest]bool        // the guests that nodes run in
	only    []outage.Target                // the hosts to describe; nil for all
}

func (b *builder) showsCluster(name string) bool {
	return b.only == nil || slices.ContainsFunc(b.only, func(t outage.Target) bool { return t.PVECluster == name })
}

func (b *builder) showsHost(pveCluster, name string) bool {
	return b.only == nil || slices.ContainsFunc(b.only, func(t outage.Target) bool { return t.Is(pveCluster, name) })
}

// collectors are those that are on. Placement is on if the snapshot has one.
type collectors struct{ host, guest, ha, node, system bool }

func newBuilder(snapshot *stack.Snapshot, enabled Enabled) *builder {
	b := &builder{
		Snapshot: snapshot, placed: snapshot.Placement.ByNode(), holding: map[*proxmox.Guest]bool{},
		on: collectors{host: enabled("host"), guest: enabled("guest"), ha: enabled("ha"), node: enabled("node"), system: enabled("system")},
	}
	for _, n := range b.placed {
		b.holding[n.Guest] = true
	}
	return b
}

func (b *builder) report(findings []Finding) *Report {
	r := &Report{Time: b.Time.UTC(), Findings: findings, Sources: SourcesOf(b.Snapshot), PVEClusters: []PVECluster{}, KubeClusters: []KubeCluster{}}
	for _, source := range b.Proxmox {
		if b.showsCluster(source.Name) {
			r.PVEClusters = append(r.PVEClusters, b.pveCluster(source))
		}
	}
	for _, source := range b.Kubernetes {
		r.KubeClusters = append(r.KubeClusters, b.kubeCluster(source))
	}
	return r
}

func (b *builder) pveCluster(source *proxmox.Snapshot) PVECluster {
	cluster, c := PVECluster{Name: source.Name}, source.Cluster
	if c == nil {
		return cluster
	}
	if b.on.host {
		cluster.Quorate = maybe.Is(c.Quorate)
	}
	cluster.Hosts = []Host{}
	for i, residents := range c.GuestsByHost() {
		if h := &c.Hosts[i]; b.showsHost(source.Name, h.Name) {
			cluster.Hosts = append(cluster.Hosts, Host{HostStatus: b.host(h), Guests: b.guests(residents)})
		}
	}
	return cluster
}

// guests describes only those that nodes run in if the guest collector is off, and then gives nil for none.
func (b *builder) guests(residents []*proxmox.Guest) []Guest {
	var guests []Guest
	if b.on.guest {
		guests = make([]Guest, 0, len(residents))
	}
	for _, g := range residents {
		if b.on.guest || b.holding[g] {
			guests = append(guests, b.guest(g))
		}
	}
	return guests
}

func (b *builder) host(h *proxmox.Host) HostStatus {
	status := HostStatus{Name: h.Name}
	if b.on.host {
		status.State, status.Usage = Word(h.State), usage(&h.Stats.Usage)
	}
	if b.on.system {
		status.RebootRequired = h.System.RebootRequired
	}
	if b.on.ha {
		status.Maintenance = h.Maintenance
	}
	return status
}

func (b *builder) guest(g *proxmox.Guest) Guest {
	if !b.on.guest {
		return Guest{VMID: g.VMID}
	}
	return Guest{
		VMID: g.VMID, Name: Word(g.Name), Kind: Word(g.Kind), Template: maybe.Is(g.Template), State: Word(g.State),
		Usage: usage(&g.Stats.Usage), wholeProcess: g.MemoryIsWholeProcess(),
	}
}

func usage(u *proxmox.Usage) Usage {
	return Usage{
		CPUCapacity: u.CPUs, CPUUsage: u.CoresUsed(), CPURatio: u.CPURatio,
		MemoryCapacity: u.MemoryTotal, MemoryUsage: u.MemoryUsed, MemoryRatio: u.MemoryRatio(),
	}
}
