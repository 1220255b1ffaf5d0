package check

import (
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/prose"
)

func lossesUnknown(r *run) {
	if len(r.Placement.Hosts) == 0 {
		return
	}
	eachNode(func(r *run, n node) {
		if n.HostUnknown() {
			subject := n.subject()
			subject.What = outage.GapPlacement
			message, fix := r.unplaced(n)
			r.add(subject, message, fix)
		}
	})(r)
	eachCluster(votesUnknown)(r)
}

func nodeHostUnknown(r *run, c outage.NodeHostUnknown) (message, fix prose.Text) {
	return r.unplaced(node{c.Node, c.Kube.Cluster.Source})
}

func (r *run) unplaced(n node) (message, fix prose.Text) {
	fix = say("Give it an override in the config file.")
	switch n.Unmatched {
	case placement.Pending:
		fix = waitForSources()
	case placement.HostUnreachable:
		fix = say("Bring back the host or the source, or give the node an override in the config file.")
	}
	return say("%s could be on any host, so what losing one costs is not known: %s.", r.nodeName(n), n.Unmatched.Explained()), fix
}

func nodeMayRunHere(r *run, c outage.NodeMayRunHere) (message, fix prose.Text) {
	why := "reports no UUID that would rule that out"
	switch {
	case c.Node.HasProxmoxKernel():
		why = "has a Proxmox kernel, so it is a container or a host"
	case c.Node.System.SystemUUID != "":
		why = "the config of a VM there is missing"
	}
	return say("%s could run on %s: it matches no guest, and %s.", r.nodeName(node{c.Node, c.Kube.Cluster.Source}), r.hostNames(c.Kube.Hosts), why),
		say("Name its guest after it, or give it an override in the config file. If it is bare metal, accept `%s`.", FormatKey(c.Key()))
}

func assumedBareMetal(r *run, c outage.BareMetal) (message, fix prose.Text) {
	source := c.Kube.Cluster.Source
	return say("No guest matches %s, which this answer takes to be bare metal.", r.of(source, nodeNames(source, c.Nodes))),
		say("If a node does run in a guest, give it an override in the config file.")
}

func hostNotOnline(r *run, c outage.HostNotOnline) (message, fix prose.Text) {
	return say("Host %s is %s, so what runs on it is not known.", r.hostName(c.Host), c.Host.State), say("Look at its console.")
}

func guestsUnknown(r *run, c outage.GuestsUnknown) (message, fix prose.Text) {
	return say("The state of %s is not known.", r.guestNames(c.Host.Source, c.Guests)), say("Check pvestatd and the clock on %s.", r.hostName(c.Host))
}

func guestRoomUnknown(r *run, c outage.GuestRoomUnknown) (message, fix prose.Text) {
	return say("Whether the other hosts have room for the HA guests of %s is not known.", r.hostNames(c.Proxmox.Hosts)), say("Check pvestatd and HA on them.")
}

func ruleNotUnderstood(_ *run, c outage.RuleNotUnderstood) (message, fix prose.Text) {
	return say("The setting %q of the HA rule %s is not understood, so where HA would send the guests is not known.", c.Setting.Key, c.Setting.Rule),
		say("Upgrade the exporter. If the rule does not steer these guests, accept `%s`.", FormatKey(c.Key()))
}
