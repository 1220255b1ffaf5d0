package check

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
)

// leastSpread is the fewest members, and hosts, that keep a majority after losing one.
const leastSpread = 3

// controlPlaneAtRisk is critical only where there are members and hosts enough to do better.
func controlPlaneAtRisk(r *run, c *outage.Cause) {
	hosts, severity := len(r.Placement.Hosts), Critical
	switch {
	case hosts == 1 || c.Kube.Cluster.Incomplete:
		return
	case hosts < leastSpread:
		severity = Info
	case len(c.Kube.ControlPlane.Members) < leastSpread:
		severity = Warning
	}
	r.controlPlaneStops(severity, c.Kube)
}

func (r *run) controlPlaneStops(severity Severity, k *outage.KubeOutcome) {
	plane := &k.ControlPlane
	why := nodeNames(plane.Stopped)
	switch len(plane.Stopped) {
	case 0:
		why = "no API server is Ready"
	case 1:
		why += " runs there"
	case 2:
		why += " both run there"
	default:
		why += " all run there"
	}
	r.addAs(severity, kubeSubject(k), fmt.Sprintf("%s stops %s: %s.", r.losing(k.Hosts...), r.of(k.Cluster.Source, "the control plane"), why), r.controlPlaneFix(k))
}

func (r *run) controlPlaneFix(k *outage.KubeOutcome) string {
	plane := &k.ControlPlane
	switch {
	case plane.NoAPIServer:
		return "Have a Ready API server on another host."
	case len(k.Hosts) > 1:
		return "Take fewer hosts down at once, or move members off them first."
	}
	moves := k.Spread()
	anyNode := !slices.ContainsFunc(moves, func(m outage.Move) bool { return !m.AnyNode })
	switch {
	case len(moves) > 0:
		return "Move " + list(moves, func(m outage.Move) string {
			if anyNode {
				return "one to " + r.hostName(m.Target)
			}
			return m.Node.Name + " to " + r.hostName(m.Target)
		}) + "."
	case len(plane.NotReady()) > 0:
		return "Bring back " + nodeNames(plane.NotReady()) + " first."
	case len(plane.Members) < leastSpread:
		return "No move helps: it takes three members, on three hosts."
	case len(r.Placement.Hosts) < leastSpread:
		return "No move helps: it takes three hosts."
	}
	return "No move is known to help: it takes a member that can migrate, and a usable host with free memory and no member."
}

func assumedHostedControlPlane(r *run, c *outage.Cause) {
	source := c.Kube.Cluster.Source
	r.add(Subject{KubeCluster: source.Name}, fmt.Sprintf("No node belongs to %s, which this answer takes to run elsewhere.", r.of(source, "the control plane")),
		"Check that no guest of this host holds it.")
}
