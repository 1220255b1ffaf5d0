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

// leastSpread is the fewest members, and hosts, that keep a majority after losing one.
const leastSpread = 3

// checkRisks finds what losing each host would cost. It leaves out what no
// operator could change, such as that everything stands on a lone host.
func (b *builder) checkRisks() {
	if b.Placement == nil || len(b.Placement.Hosts) == 0 {
		return
	}
	hosts := b.Placement.Hosts
	for i := range b.Placement.Clusters {
		c := &b.Placement.Clusters[i]
		b.checkAdrift(c, Warning)
		plane := c.ControlPlane()
		if b.checkMajority(c, plane) && len(hosts) > 1 {
			for j := range c.Shares {
				b.checkControlPlaneLoss(c, plane, c.Shares[j].Host, planeSeverity(plane, len(hosts)))
			}
		}
		for j := range c.Shares {
			if s := &c.Shares[j]; len(hosts) > 1 && s.Host.State == proxmox.Online {
				b.checkRoom(c, s)
				if len(s.Down) > 0 && c.TakesPodsOff(s.Host) {
					b.checkWorkloads(c, s, Warning)
				}
			}
		}
	}
	for _, source := range b.Proxmox {
		b.checkQuorumLoss(source, func(*placement.Host) bool { return true }, Warning, Info)
	}
	for i := range hosts {
		b.checkHARoom(&hosts[i])
	}
}

// planeSeverity is critical only where there are members and hosts enough to do better.
func planeSeverity(plane *placement.ControlPlane, hosts int) Severity {
	switch {
	case hosts < leastSpread:
		return Info
	case plane.Members < leastSpread:
		return Warning
	}
	return Critical
}

func lossSubject(c *placement.Cluster, h *placement.Host) Subject {
	return Subject{PVECluster: h.Source.Name, PVEHost: h.Name, KubeCluster: c.Source.Name}
}

func (b *builder) losing(h *placement.Host) string { return "Losing " + b.hostName(h.Source, h.Name) }

// checkAdrift finds the nodes that could stand on any host.
func (b *builder) checkAdrift(c *placement.Cluster, severity Severity) {
	for i := range c.Nodes {
		n := &c.Nodes[i]
		if !n.Adrift() {
			continue
		}
		fix := "Give it an override in the config file."
		switch n.Unmatched {
		case placement.Pending:
			fix = "Wait for the lookups, or give the report command a longer --timeout."
		case placement.HostUnreachable:
			fix = "Bring back the host or the source, or give the node an override in the config file."
		}
		b.add(severity, checkLossUnknown, Subject{KubeCluster: c.Source.Name, Node: n.Name},
			fmt.Sprintf("%s could be on any host, so what losing one costs is not known: %s.", b.of(c.Source, "Node "+n.Name), Word(n.Unmatched).Explained()), fix)
	}
}

// checkMajority reports whether the control plane has members, and a majority to lose.
func (b *builder) checkMajority(c *placement.Cluster, plane *placement.ControlPlane) bool {
	if plane.Members > 0 && plane.Spare() < 0 {
		b.add(Critical, "control_plane_degraded", Subject{KubeCluster: c.Source.Name},
			fmt.Sprintf("%s has no majority of Ready members.", b.of(c.Source, "The control plane")), "Bring back "+nodeNames(plane.NotReady)+".")
	}
	return plane.Spare() >= 0
}

func (b *builder) checkControlPlaneLoss(c *placement.Cluster, plane *placement.ControlPlane, h *placement.Host, severity Severity) {
	if plane.Survives(h) != maybe.No {
		return
	}
	members, verb := plane.Ready[h], "all run"
	switch len(members) {
	case 1:
		verb = "runs"
	case 2:
		verb = "both run"
	}
	b.add(severity, "loss_control_plane", lossSubject(c, h),
		fmt.Sprintf("%s stops %s: %s %s there.", b.losing(h), b.of(c.Source, "the control plane"), nodeNames(members), verb), b.planeFix(plane, h))
}

func (b *builder) planeFix(plane *placement.ControlPlane, h *placement.Host) string {
	var moves []string
	for _, target := range plane.Targets(h, b.Placement.Hosts) {
		moves = append(moves, "one to "+b.hostName(target.Source, target.Name))
	}
	switch {
	case len(moves) > 0:
		return "Move " + words.Join(moves, "and") + "."
	case len(plane.NotReady) > 0:
		return "Bring back " + nodeNames(plane.NotReady) + " first."
	case plane.Members < leastSpread:
		return "No move helps: it takes three members, on three hosts."
	case len(b.Placement.Hosts) < leastSpread:
		return "No move helps: it takes three hosts."
	}
	return "No move is known to help: it takes a usable host with free memory and no member."
}

func (b *builder) checkWorkloads(c *placement.Cluster, s *placement.Share, severity Severity) {
	fix := "Spread them over hosts with a topology spread constraint."
	if !c.TakesPodsOff(s.Host) {
		fix = "No node elsewhere takes pods, so plan for the downtime."
	}
	for _, w := range s.Down {
		b.add(severity, checkLossWorkload, workloadSubject(c, s, w),
			fmt.Sprintf("%s stops %s: all its pods run there.", b.losing(s.Host), b.workloadName(c, w)), fix)
	}
}

func workloadSubject(c *placement.Cluster, s *placement.Share, w kube.Workload) Subject {
	subject := lossSubject(c, s.Host)
	subject.Namespace, subject.WorkloadKind, subject.Workload = w.Namespace, w.Kind, w.Name
	return subject
}

func (b *builder) workloadName(c *placement.Cluster, w kube.Workload) string {
	return b.of(c.Source, w.Kind+" "+w.Namespace+"/"+w.Name)
}

func (b *builder) checkRoom(c *placement.Cluster, s *placement.Share) {
	var lacks []string
	for _, a := range s.Headroom {
		if a.Value < 0 {
			lacks = append(lacks, a.Name+" ("+words.Quantity(maybe.Of(-a.Base()), kube.Unit(a.Name))+")")
		}
	}
	if len(lacks) > 0 {
		b.add(Warning, "loss_pod_room", lossSubject(c, s.Host),
			fmt.Sprintf("%s leaves pods with nowhere to go: %s are short of %s.", b.losing(s.Host), b.of(c.Source, "the other nodes"), words.Join(lacks, "and")),
			"Add or grow a node on another host, or lower requests.")
	}
}

func (b *builder) checkHARoom(h *placement.Host) {
	if h.HAHeadroom.Value < 0 && !h.Source.Cluster.Standalone {
		b.add(Warning, "loss_ha_room", Subject{PVECluster: h.Source.Name, PVEHost: h.Name},
			fmt.Sprintf("%s leaves the other hosts %s short for its HA guests.", b.losing(h), words.Quantity(maybe.Of(-h.HAHeadroom.Value), words.Byte)),
			"Free memory on them, or take a guest out of HA.")
	}
}

// checkQuorumLoss gives one finding for all the chosen hosts that quorum depends
// on, since they have one fix, and one for those of which that is not known.
func (b *builder) checkQuorumLoss(source *proxmox.Snapshot, chosen func(*placement.Host) bool, lost, unknown Severity) {
	c := source.Cluster
	if c == nil || !c.Quorate || c.Standalone || len(c.Hosts) == 1 {
		return
	}
	var absent []string
	names := map[maybe.Bool][]string{}
	for i := range b.Placement.Hosts {
		switch h := &b.Placement.Hosts[i]; {
		case h.Source != source:
		case h.State != proxmox.Online:
			absent = append(absent, h.Name)
		case chosen(h):
			names[h.QuorumSurvives] = append(names[h.QuorumSurvives], h.Name)
		}
	}
	subject := func(hosts []string) Subject {
		if len(hosts) == 1 {
			return Subject{PVECluster: source.Name, PVEHost: hosts[0]}
		}
		return Subject{PVECluster: source.Name}
	}
	if hosts := names[maybe.No]; len(hosts) > 0 {
		fix := "Add a vote: another host, or a QDevice."
		switch {
		case len(absent) > 0:
			fix = "Bring back " + words.Join(absent, "and") + " first."
		case c.Quorum.Device != nil && c.Quorum.Device.Connected == maybe.No:
			fix = "Reconnect the QDevice first."
		}
		b.add(lost, "loss_quorum", subject(hosts), fmt.Sprintf("Losing %s costs Proxmox cluster %s its quorum.", words.Join(hosts, "or"), source.Name), fix)
	}
	if hosts := names[maybe.Unknown]; len(hosts) > 0 {
		b.add(unknown, checkLossUnknown, subject(hosts),
			fmt.Sprintf("Whether Proxmox cluster %s keeps its quorum without %s is not known.", source.Name, words.Join(hosts, "or")), "Count the votes with pvecm status.")
	}
}

func nodeNames(nodes []*placement.Node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	slices.Sort(names)
	return words.Join(names, "and")
}
