package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Reboot says whether a host can be rebooted now.
type Reboot struct {
	PVECluster Word       `json:"pve_cluster"`
	PVEHost    string     `json:"pve_host"`
	Safe       maybe.Bool `json:"safe"`
}

// ForHost reports what losing one host would cost. The name is HOST or
// CLUSTER/HOST. Whatever cannot be known is a critical finding.
func ForHost(snapshot *stack.Snapshot, enabled Enabled, name string) (*Report, error) {
	if snapshot.Placement == nil {
		return nil, errors.New("--host needs the placement collector; leave out --no-collector.placement")
	}
	b := newBuilder(snapshot, enabled)
	reboot := &Reboot{PVEHost: name}
	if i := strings.LastIndex(name, "/"); i >= 0 {
		reboot.PVECluster, reboot.PVEHost = Word(name[:i]), name[i+1:]
	}
	sources, err := b.sourcesOf(reboot, name)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		vital := []string{proxmox.PartStatus, proxmox.PartHA, proxmox.PartQuorum}
		if len(b.Kubernetes) > 0 {
			vital = append(vital, proxmox.PartConfig)
		}
		b.checkSource(proxmoxSource(source), nil, "", vital...)
	}
	for _, k := range b.Kubernetes {
		b.checkSource(kubeSource(k), lingering(k), "", kube.PartNodes, kube.PartPods, kube.PartGameServers)
		// A dump can lack a kind of object, and then no part is down.
		if (!k.Known.Nodes || !k.Known.Pods) && !k.Parts.Down(kube.PartNodes, kube.PartPods) {
			b.add(Critical, checkLossUnknown, Subject{KubeCluster: k.Name},
				fmt.Sprintf("Kubernetes source %s lacks its nodes or its pods, so what would stop is not known.", k.Name), "Add them to the dump.")
		}
	}
	for i := range b.Placement.Hosts {
		if h := &b.Placement.Hosts[i]; h.Name == reboot.PVEHost && slices.Contains(sources, h.Source) {
			reboot.PVECluster = Word(h.Source.Name)
			b.checkReboot(h)
		}
	}
	r := b.report()
	r.Reboot, reboot.Safe = reboot, safe(r.Findings)
	r.narrow(string(reboot.PVECluster), reboot.PVEHost)
	return r, nil
}

// sourcesOf returns the source that has the host, and those that may have it
// since they have never been read.
func (b *builder) sourcesOf(host *Reboot, name string) ([]*proxmox.Snapshot, error) {
	var found, unread []*proxmox.Snapshot
	var all, matches []string
	for _, source := range b.Proxmox {
		if source.Last == nil {
			unread = append(unread, source)
			continue
		}
		for i := range source.Last.Hosts {
			h := source.Last.Hosts[i].Name
			all = append(all, b.hostName(source, h))
			if h == host.PVEHost && (host.PVECluster == "" || host.PVECluster == Word(source.Name)) {
				found, matches = append(found, source), append(matches, source.Name+"/"+h)
			}
		}
	}
	switch {
	case len(b.Proxmox) == 0:
		return nil, errors.New("--host needs a Proxmox source; give --proxmox.dir or --proxmox.url")
	case len(found) > 1:
		return nil, fmt.Errorf("more than one cluster has a host %q; give --host as one of: %s", name, strings.Join(matches, ", "))
	case len(found) == 1 && host.PVECluster != "":
		return found, nil
	case len(found)+len(unread) == 0:
		return nil, fmt.Errorf("there is no host %q; give --host as one of: %s", name, strings.Join(all, ", "))
	}
	return append(found, unread...), nil
}

// safe is no if some cost is known, whatever else is not.
func safe(findings []Finding) maybe.Bool {
	answer := maybe.Yes
	for i := range findings {
		switch f := &findings[i]; {
		case f.Check == checkSourceDown || f.Check == checkLossUnknown:
			answer = maybe.Unknown
		case f.Severity != Info:
			return maybe.No
		}
	}
	return answer
}

func (b *builder) checkReboot(h *placement.Host) {
	for i := range b.Placement.Clusters {
		c := &b.Placement.Clusters[i]
		plane := c.ControlPlane()
		if b.checkMajority(c, plane) {
			b.checkControlPlaneLoss(c, plane, h, Critical)
		}
		b.checkAdrift(c, Critical)
		if plane.Members > 0 && plane.Survives(h) == maybe.Unknown {
			b.add(Critical, checkLossUnknown, lossSubject(c, h),
				fmt.Sprintf("Whether %s survives is not known: it would rest on a member that is not known to run elsewhere.", b.of(c.Source, "the control plane")),
				"Check where each member runs, and that it does.")
		}
		for j := range c.Shares {
			if c.Shares[j].Host == h {
				b.checkShare(c, &c.Shares[j])
			}
		}
		b.noteAssumptions(c, plane)
	}
	b.checkQuorum(h.Source)
	b.checkQuorumLoss(h.Source, func(other *placement.Host) bool { return other == h }, Critical, Critical)
	b.checkHARoom(h)
	b.checkGuestLoss(h)
}

func (b *builder) checkShare(c *placement.Cluster, s *placement.Share) {
	b.checkWorkloads(c, s, Critical)
	for _, w := range c.LastPods(s.Host) {
		b.add(Critical, checkLossWorkload, workloadSubject(c, s, w),
			fmt.Sprintf("%s stops %s: its other pods are on nodes that are down.", b.losing(s.Host), b.workloadName(c, w)), "Bring those back first.")
	}
	if occupied := int(s.GameServers.Get("Allocated")); occupied > 0 {
		b.add(Critical, "loss_gameservers", lossSubject(c, s.Host),
			fmt.Sprintf("%s drops the players of %s.", b.losing(s.Host), b.of(c.Source, words.Plural(occupied, "occupied game server"))),
			"Wait until none there is in ops state Allocated.")
	}
	if !c.Source.Known.GameServers && !c.Source.Parts.Down(kube.PartGameServers) && s.HasGameServerPods() {
		b.add(Critical, checkLossUnknown, lossSubject(c, s.Host), "Game servers run on the host, and whether they are occupied is not known.",
			"Turn on the gameserver collector, or add the game servers to the dump.")
	}
	for _, w := range s.SinglePod {
		b.add(Warning, "loss_single_pod", workloadSubject(c, s, w),
			fmt.Sprintf("%s interrupts %s: its only pod runs there.", b.losing(s.Host), b.workloadName(c, w)), "Move the pod first, or accept the gap.")
	}
	b.checkRoom(c, s)
}

// noteAssumptions says what the answer takes on trust. Were these unknowns, a
// cluster with bare metal or a hosted control plane would never get a yes.
func (b *builder) noteAssumptions(c *placement.Cluster, plane *placement.ControlPlane) {
	var bare []*placement.Node
	for i := range c.Nodes {
		if c.Nodes[i].Unmatched == placement.NotFound {
			bare = append(bare, &c.Nodes[i])
		}
	}
	subject := Subject{KubeCluster: c.Source.Name}
	if len(bare) > 0 {
		b.add(Info, "assumed_bare_metal", subject, fmt.Sprintf("No guest matches %s, which this answer takes to be bare metal.", b.of(c.Source, nodeNames(bare))),
			"If a node does run in a guest, give it an override in the config file.")
	}
	if plane.Members == 0 {
		b.add(Info, "assumed_hosted_control_plane", subject, fmt.Sprintf("No node belongs to %s, which this answer takes to run elsewhere.", b.of(c.Source, "the control plane")),
			"Check that no guest of this host holds it.")
	}
}

func (b *builder) checkGuestLoss(h *placement.Host) {
	subject, name := Subject{PVECluster: h.Source.Name, PVEHost: h.Name}, b.hostName(h.Source, h.Name)
	var stopping, managed, unknown []string
	for i := range h.Source.Cluster.Guests {
		g := &h.Source.Cluster.Guests[i]
		if g.Host != h.Name {
			continue
		}
		switch {
		case g.Template || g.Running() == maybe.No:
		case g.Running() == maybe.Unknown:
			unknown = append(unknown, b.guestName(g))
		case g.HAManaged() && !h.Source.Cluster.Standalone:
			managed = append(managed, b.guestName(g))
		default:
			stopping = append(stopping, b.guestName(g))
		}
		// A hibernated VM keeps its lock, and has nothing under way.
		if g.Lock != "" && g.Lock != "suspended" {
			b.add(Warning, "loss_guest_task", Subject{PVECluster: h.Source.Name, PVEHost: h.Name, VMID: g.VMID},
				fmt.Sprintf("%s cuts short the task that holds the %s lock of %s.", b.losing(h), g.Lock, b.guestName(g)), "Wait for it to end.")
		}
	}
	switch {
	case h.State != proxmox.Online:
		b.add(Critical, checkLossUnknown, subject, fmt.Sprintf("Host %s is %s, so what runs on it is not known.", name, h.State), "Look at its console.")
	case len(unknown) > 0:
		b.add(Critical, checkLossUnknown, subject, fmt.Sprintf("The state of %s is not known.", words.Join(unknown, "and")), "Check pvestatd and the clock on "+name+".")
	case len(managed) > 0 && !h.HAHeadroom.Known:
		b.add(Critical, checkLossUnknown, subject, fmt.Sprintf("Whether the other hosts have room for the HA guests of %s is not known.", name), "Check pvestatd and HA on them.")
	}
	if len(stopping) > 0 {
		b.add(Info, checkLossGuests, subject, fmt.Sprintf("%s stops %s until it is back.", b.losing(h), words.Join(stopping, "and")), "Migrate what must stay up, and drain the nodes among them.")
	}
	if len(managed) > 0 {
		b.add(Info, checkLossGuests, subject, fmt.Sprintf("%s interrupts %s, which HA manages.", b.losing(h), words.Join(managed, "and")), "Put the host in HA maintenance first, so that HA migrates its guests.")
	}
}

// narrow drops every other host, and the nodes that are known to be on those.
func (r *Report) narrow(pveCluster, host string) {
	r.narrowed = true
	r.PVEClusters = slices.DeleteFunc(r.PVEClusters, func(c PVECluster) bool { return c.Name != pveCluster })
	for i := range r.PVEClusters {
		c := &r.PVEClusters[i]
		c.Hosts = slices.DeleteFunc(c.Hosts, func(h Host) bool { return h.Name != host })
	}
	for i := range r.KubeClusters {
		c := &r.KubeClusters[i]
		c.Nodes = slices.DeleteFunc(c.Nodes, func(n Node) bool {
			if n.Placement == nil {
				return n.Unmatched == Word(placement.NotFound)
			}
			return n.Placement.PVECluster != pveCluster || n.Placement.PVEHost != host
		})
	}
}
