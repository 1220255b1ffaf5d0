package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/prose"
)

// leastSpread is the fewest members, and hosts, that keep a majority after losing one.
const leastSpread = 3

// controlPlaneAtRisk is critical only where there are members and hosts enough to do better.
func controlPlaneAtRisk(r *run, c outage.ControlPlaneStops) {
	severity := Critical
	switch hosts := len(r.Placement.Hosts); {
	case hosts == 1 || c.Kube.Cluster.Incomplete:
		return
	case hosts < leastSpread:
		severity = Info
	case len(c.Kube.ControlPlane.Members) < leastSpread:
		severity = Warning
	}
	message, fix := controlPlaneStops(r, c)
	r.addAs(severity, c.Key().Subject, message, fix)
}

func (r *run) controlPlaneName(k *outage.KubeOutcome) prose.Text {
	return r.of(k.Cluster.Source, say("the control plane"))
}

func controlPlaneStops(r *run, c outage.ControlPlaneStops) (message, fix prose.Text) {
	k := c.Kube
	stopped := nodeNames(k.Cluster.Source, k.ControlPlane.Stopped)
	why := say("%s all run there", stopped)
	switch len(k.ControlPlane.Stopped) {
	case 0:
		why = say("no API server is Ready")
	case 1:
		why = say("%s runs there", stopped)
	case 2:
		why = say("%s both run there", stopped)
	}
	if slices.ContainsFunc(k.ControlPlane.Stopped, func(n *placement.Node) bool { return k.Chain.Hangs(n.Guest) }) {
		return say("%s stops %s: it would lack %s, since a storage stops too.", r.losing(k.Hosts...), r.controlPlaneName(k), stopped),
			say("Move the members' disks to a storage that outlives the host.")
	}
	return say("%s stops %s: %s.", r.losing(k.Hosts...), r.controlPlaneName(k), why), r.controlPlaneFix(k)
}

func (r *run) controlPlaneFix(k *outage.KubeOutcome) prose.Text {
	plane := &k.ControlPlane
	switch {
	case r.noFixes:
		return nil
	case plane.NoAPIServer:
		return say("Have a Ready API server on another host.")
	case plane.AnyMember:
		return say("Have a Ready server on another host.")
	case len(k.Hosts) > 1:
		return say("Take fewer hosts down at once, or move members off them first.")
	}
	moves := r.movesThatSpread(k)
	anyMember := !slices.ContainsFunc(moves, func(m memberMove) bool { return !m.anyMember })
	switch {
	case len(moves) > 0:
		return say("Move %s.", list(moves, func(m memberMove) prose.Text {
			if anyMember {
				return say("one to %s", r.hostName(m.target))
			}
			return say("%s to %s", NodeName(k.Cluster.Source, m.member.Name), r.hostName(m.target))
		}))
	case len(plane.NotReady()) > 0:
		return say("Bring back %s first.", nodeNames(k.Cluster.Source, plane.NotReady()))
	case len(plane.Members) < leastSpread:
		return say("No move helps: it takes three members, on three hosts.")
	case len(r.Placement.Hosts) < leastSpread:
		return say("No move helps: it takes three hosts.")
	}
	return say("No move is known to help: it takes a member that can migrate, and a usable host with free memory and no member.")
}

func datastoreUnknown(r *run, c outage.DatastoreUnknown) (message, fix prose.Text) {
	return say("It is not known where the datastore of %s runs: no node shows an etcd.", r.controlPlaneName(c.Kube)), tagAndAccept("it", c.Key())
}

func controllersUnknown(r *run, c outage.ControllersUnknown) (message, fix prose.Text) {
	return say("It is not known where %s runs: k0s does not show its controllers as nodes.", r.controlPlaneName(c.Kube)), tagAndAccept("one", c.Key())
}

func tagAndAccept(what string, key outage.Key) prose.Text {
	return say("If %s runs in a guest that must not stop, give that guest the essential tag. Then accept `%s`.", what, FormatKey(key))
}

func controlPlaneUnknown(r *run, c outage.ControlPlaneUnknown) (message, fix prose.Text) {
	if c.Kube.ControlPlane.VotersUnknown {
		return say("Whether %s survives is not known: MicroK8s does not show which of its members vote.", r.controlPlaneName(c.Kube)),
			say("See the datastore's master nodes with `microk8s status`.")
	}
	return say("Whether %s survives is not known: it would rest on a member that is not known to run elsewhere.", r.controlPlaneName(c.Kube)),
		say("Check where each member runs, and that it does.")
}

func assumedHostedControlPlane(r *run, c outage.HostedControlPlane) (message, fix prose.Text) {
	return say("No node belongs to %s, which this answer takes to run elsewhere.", r.controlPlaneName(c.Kube)),
		say("Check that no guest of this host holds it.")
}
