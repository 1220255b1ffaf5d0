package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func quorumChecks() []Check {
	const noQuorum, noVote = "the host that was read has no quorum", "the QDevice gives no vote"
	return []Check{
		{
			ID: "quorum_lost", Severity: Critical, Collector: "host", Doc: noQuorum, Run: eachCluster(quorumLost),
			Causes: []outage.Kind{outage.NoQuorum}, CauseDoc: noQuorum, Explain: func(r *run, c *outage.Cause) { quorumLost(r, c.Proxmox.Source) },
		},
		{
			ID: "qdevice_disconnected", Severity: Warning, Collector: "host", Doc: noVote, Run: eachCluster(qdeviceDisconnected),
			Causes: []outage.Kind{outage.QDeviceDisconnected}, CauseDoc: noVote, Explain: func(r *run, c *outage.Cause) { qdeviceDisconnected(r, c.Proxmox.Source) },
		},
	}
}

func quorumLost(r *run, source *proxmox.Snapshot) {
	if !source.Cluster.Quorate {
		r.add(Subject{PVECluster: source.Name},
			fmt.Sprintf("Proxmox cluster %s has no quorum on the host that was read, so no guest can start or change there.", source.Name),
			"Run pvecm status, and bring back the missing hosts or the corosync network.")
	}
}

func qdeviceDisconnected(r *run, source *proxmox.Snapshot) {
	if outage.QDeviceDown(source.Cluster) {
		r.add(Subject{PVECluster: source.Name}, fmt.Sprintf("The QDevice of %s is not connected, so it gives no vote.", source.Name),
			"Check corosync-qnetd on the device, and corosync-qdevice on the hosts.")
	}
}

// eachQuorumLoss gives the hosts whose loss has a cause of one kind together, since they have one fix.
func eachQuorumLoss(kind outage.Kind, look func(r *run, p *outage.ProxmoxOutcome, hosts []*placement.Host)) func(*run) {
	return eachCluster(func(r *run, source *proxmox.Snapshot) {
		var last *outage.ProxmoxOutcome
		var hosts []*placement.Host
		eachLoss(kind, func(_ *run, c *outage.Cause) {
			if c.Proxmox.Source == source {
				last, hosts = c.Proxmox, append(hosts, c.Proxmox.Hosts...)
			}
		})(r)
		if last != nil {
			look(r, last, hosts)
		}
	})
}

func hostNames(hosts []*placement.Host, conjunction string) string {
	var names []string
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return words.Join(names, conjunction)
}

// conjunction joins hosts that go one at a time, or else together.
func (r *run) conjunction() string {
	if r.cause == nil {
		return "or"
	}
	return "and"
}

func quorumStops(r *run, p *outage.ProxmoxOutcome, hosts []*placement.Host) {
	fix := "Add a vote: another host, or a QDevice."
	switch {
	case len(p.Absent) > 0:
		fix = "Bring back " + words.Join(p.Absent, "and") + " first."
	case outage.QDeviceDown(p.Source.Cluster):
		fix = "Reconnect the QDevice first."
	case len(p.Hosts) > 1:
		fix = "Take fewer hosts down at once."
	}
	r.add(hostsSubject(hosts...), fmt.Sprintf("Losing %s costs Proxmox cluster %s its quorum.", hostNames(hosts, r.conjunction()), p.Source.Name), fix)
}

func (r *run) quorumUnknown(severity Severity, hosts []*placement.Host) {
	r.addAs(severity, hostsSubject(hosts...),
		fmt.Sprintf("Whether Proxmox cluster %s keeps its quorum without %s is not known.", hosts[0].Source.Name, hostNames(hosts, r.conjunction())),
		"Count the votes with pvecm status.")
}
