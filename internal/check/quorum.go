package check

import (
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func quorumChecks() []Check {
	const noQuorum, noVote = "the Proxmox cluster has no quorum, " +
		"as seen by the host that the exporter reads", "a host gets no vote from the QDevice"
	return []Check{
		{
			ID: "quorum_lost", Severity: Critical, Collector: "host", Whole: true, Doc: noQuorum, Run: eachCluster(quorumLost), CauseDoc: noQuorum,
			Words: []wording{wordedBy(func(_ *run, c outage.NoQuorum) (message, fix prose.Text) { return withoutQuorum(c.Proxmox.Source) })},
		},
		{
			ID: "qdevice_disconnected", Severity: Warning, Collector: "host", Whole: true, Doc: noVote, Run: eachCluster(qdeviceDisconnected),
			Reads: []string{proxmox.PartQuorum, proxmox.PartQDevice}, CauseDoc: noVote,
			Words: []wording{wordedBy(func(_ *run, c outage.QDeviceDisconnected) (message, fix prose.Text) {
				return withoutVote(c.Proxmox.Source, c.Hosts)
			})},
		},
	}
}

func quorumLost(r *run, source *proxmox.Snapshot) {
	if !source.Cluster.Quorate {
		message, fix := withoutQuorum(source)
		r.add(Subject{PVECluster: source.Name}, message, fix)
	}
}

func withoutQuorum(source *proxmox.Snapshot) (message, fix prose.Text) {
	return say("Proxmox cluster %s has no quorum on the host that was read, so no guest can start or change there.", clusterName(source)),
		say("Run `pvecm status`, and bring back the missing hosts or the corosync network.")
}

func qdeviceDisconnected(r *run, source *proxmox.Snapshot) {
	if hosts := source.Cluster.HostsWithoutDeviceVote(); len(hosts) > 0 {
		message, fix := withoutVote(source, hosts)
		r.add(Subject{PVECluster: source.Name}, message, fix)
	}
}

func withoutVote(source *proxmox.Snapshot, hosts []string) (message, fix prose.Text) {
	return say("The QDevice of %s is not connected to %s, so it gives no vote there.", clusterName(source), peers(source, hosts)),
		say("Check corosync-qnetd on the device, and corosync-qdevice on the hosts.")
}

// lossesIn returns the losses of a cluster's hosts that have a cause of one type, and their hosts. They have one fix, and so one finding.
func lossesIn[C outage.Cause](r *run, source *proxmox.Snapshot) (last *outage.ProxmoxOutcome, hosts []*placement.Host) {
	for _, o := range r.losses {
		for _, c := range o.Causes {
			if _, ok := c.(C); ok && o.Proxmox[0].Source == source {
				last = o.Proxmox[0]
				hosts = append(hosts, last.Hosts...)
			}
		}
	}
	return last, hosts
}

func peerNames(hosts []*placement.Host, conjunction string) prose.Text {
	return prose.Join(hosts, conjunction, func(h *placement.Host) prose.Text { return peer(h.Source, h.Name) })
}

func quorumAtRisk(r *run, source *proxmox.Snapshot) {
	if p, hosts := lossesIn[outage.QuorumStops](r, source); p != nil {
		message, fix := costsQuorum(p, peerNames(hosts, "or"))
		r.add(outage.HostsSubject(hosts...), message, fix)
	}
}

func quorumStops(_ *run, c outage.QuorumStops) (message, fix prose.Text) {
	return costsQuorum(c.Proxmox, peerNames(c.Proxmox.Hosts, "and"))
}

func costsQuorum(p *outage.ProxmoxOutcome, hosts prose.Text) (message, fix prose.Text) {
	fix = say("Add a vote: another host, or a QDevice.")
	switch {
	case len(p.Absent) > 0:
		fix = say("Bring back %s first.", peers(p.Source, p.Absent))
	case len(p.Source.Cluster.HostsWithoutDeviceVote()) > 0:
		fix = say("Reconnect the QDevice first.")
	case len(p.Hosts) > 1:
		fix = say("Take fewer hosts down at once.")
	}
	return say("Losing %s costs Proxmox cluster %s its quorum.", hosts, clusterName(p.Source)), fix
}

func votesUnknown(r *run, source *proxmox.Snapshot) {
	if p, hosts := lossesIn[outage.QuorumUnknown](r, source); p != nil {
		subject := outage.HostsSubject(hosts...)
		subject.What = outage.GapQuorum
		message, fix := mayCostQuorum(source, peerNames(hosts, "or"))
		r.addAs(Info, subject, message, fix)
	}
}

func quorumUnknown(_ *run, c outage.QuorumUnknown) (message, fix prose.Text) {
	return mayCostQuorum(c.Proxmox.Source, peerNames(c.Proxmox.Hosts, "and"))
}

func mayCostQuorum(source *proxmox.Snapshot, hosts prose.Text) (message, fix prose.Text) {
	fix = say("Count the votes with `pvecm status`.")
	if q := source.Cluster.Quorum; q != nil && q.Device != nil && source.Cluster.EndpointHosts == nil {
		fix = say("The files do not show the vote of the QDevice. Read Proxmox over the API, with `--proxmox.url`.")
	}
	return say("Whether Proxmox cluster %s keeps its quorum without %s is not known.", clusterName(source), hosts), fix
}
