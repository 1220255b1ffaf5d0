package check

import (
	"cmp"
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

func lossesUnknown(r *run) {
	if len(r.Placement.Hosts) == 0 {
		return
	}
	eachNode(func(r *run, n node) {
		if n.HostUnknown() {
			nodeHostUnknown(r, n)
		}
	})(r)
	eachQuorumLoss(outage.QuorumUnknown, func(r *run, _ *outage.ProxmoxOutcome, hosts []*placement.Host) { r.quorumUnknown(Info, hosts) })(r)
}

func nodeHostUnknown(r *run, n node) {
	fix := "Give it an override in the config file."
	switch n.Unmatched {
	case placement.Pending:
		fix = "Wait for the lookups, or give the report command a longer --timeout."
	case placement.HostUnreachable:
		fix = "Bring back the host or the source, or give the node an override in the config file."
	}
	r.add(n.subject(), fmt.Sprintf("%s could be on any host, so what losing one costs is not known: %s.", r.nodeName(n), n.Unmatched.Explained()), fix)
}

func explainDoubt(r *run, c *outage.Cause) {
	switch c.Kind {
	case outage.ObjectsMissing:
		r.add(Subject{KubeCluster: c.KubeSource.Name},
			fmt.Sprintf("Kubernetes source %s lacks its nodes or its pods, so what would stop is not known.", c.KubeSource.Name), "Add them to the dump.")
	case outage.ObjectsLoading:
		r.add(Subject{KubeCluster: c.KubeSource.Name},
			fmt.Sprintf("Kubernetes source %s has not given its budgets and volumes yet.", c.KubeSource.Name), "Wait for it, or give the command a longer --timeout.")
	case outage.QuorumUnknown:
		r.quorumUnknown(Critical, c.Proxmox.Hosts)
	case outage.CephUnknown:
		cephUnknown(r, c)
	case outage.HostNotOnline:
		r.add(hostsSubject(c.Host), fmt.Sprintf("Host %s is %s, so what runs on it is not known.", r.hostName(c.Host), c.Host.State), "Look at its console.")
	case outage.GuestsUnknown:
		r.add(hostsSubject(c.Host), fmt.Sprintf("The state of %s is not known.", r.guestNames(c.Guests)), "Check pvestatd and the clock on "+r.hostName(c.Host)+".")
	case outage.GuestFateUnknown:
		r.add(fateSubject(c), fmt.Sprintf("What becomes of %s is not known: %s.", r.GuestName(c.Fate.Guest), c.Fate.Why), cmp.Or(c.Fate.Remedy, "Check it by hand."))
	case outage.DrainUnknown:
		drainUnknown(r, c)
	case outage.GuestRoomUnknown:
		r.add(hostsSubject(c.Proxmox.Hosts...),
			fmt.Sprintf("Whether the other hosts have room for the HA guests of %s is not known.", list(c.Proxmox.Hosts, r.hostName)), "Check pvestatd and HA on them.")
	case outage.NodeHostUnknown:
		nodeHostUnknown(r, node{c.Nodes[0], c.Kube.Cluster.Source})
	case outage.ControlPlaneUnknown:
		r.add(kubeSubject(c.Kube),
			fmt.Sprintf("Whether %s survives is not known: it would rest on a member that is not known to run elsewhere.", r.of(c.Kube.Cluster.Source, "the control plane")),
			"Check where each member runs, and that it does.")
	case outage.GameServersUnknown:
		gameServersUnknown(r, c)
	}
}

func assumedBareMetal(r *run, c *outage.Cause) {
	source := c.Kube.Cluster.Source
	r.add(Subject{KubeCluster: source.Name}, fmt.Sprintf("No guest matches %s, which this answer takes to be bare metal.", r.of(source, nodeNames(c.Nodes))),
		"If a node does run in a guest, give it an override in the config file.")
}
