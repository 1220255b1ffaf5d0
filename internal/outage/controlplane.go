package outage

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// ControlPlaneOutcome is what a scenario does to a control plane.
type ControlPlaneOutcome struct {
	*ControlPlane
	// Survives takes a node that matches no guest to be bare metal, which no host
	// takes with it. It is unknown without members.
	Survives maybe.Bool
	// RestsOnBareMetal is true if the answer would differ without that assumption.
	RestsOnBareMetal bool
	MembersLost      int               // Ready or not
	Stopped          []*placement.Node // the working nodes whose loss decides it
	NoAPIServer      bool              // it is those that it lacks, and not members
	VotersUnknown    bool              // it depends on which of the members vote
}

// voters are the Ready nodes of one role, by what is known of them in a scenario.
type voters struct {
	stopped                   []*placement.Node
	left, bareMetal, doubtful int
}

func (p *ControlPlane) countVoters(nodes []*placement.Node, lost func(*placement.Node) bool) (v voters) {
	for _, n := range nodes {
		if !p.counts(n) {
			continue
		}
		switch {
		case lost(n):
			v.stopped = append(v.stopped, n)
		case n.HostUnknown() || n.GuestDown():
			v.doubtful++
		case n.Host == nil:
			v.bareMetal++
		default:
			v.left++
		}
	}
	return v
}

// atLeast says whether so many are left, and whether that takes bare metal.
func (v voters) atLeast(needed int) (answer maybe.Bool, restsOnBareMetal bool) {
	switch {
	case v.left+v.bareMetal >= needed:
		return maybe.Yes, v.left < needed
	case v.left+v.bareMetal+v.doubtful >= needed:
		return maybe.Unknown, false
	}
	return maybe.No, false
}

// Without returns what becomes of the control plane if some nodes stop.
func (p *ControlPlane) Without(lost func(*placement.Node) bool) ControlPlaneOutcome {
	o := ControlPlaneOutcome{ControlPlane: p}
	if len(p.Members) == 0 {
		return o
	}
	for _, n := range p.Members {
		if lost(n) {
			o.MembersLost++
		}
	}
	members := p.countVoters(p.Members, lost)
	o.Stopped = members.stopped
	least, enough := p.needed()
	o.Survives, o.RestsOnBareMetal = members.atLeast(enough)
	if possible, _ := members.atLeast(least); o.Survives == maybe.No && possible != maybe.No {
		o.Survives = maybe.Unknown
		o.VotersUnknown = true
	}
	if o.Survives == maybe.No || len(p.APIServers) == 0 {
		return o
	}
	servers := p.countVoters(p.APIServers, lost)
	served, onBareMetal := servers.atLeast(1)
	switch served {
	case maybe.No:
		o.Survives, o.RestsOnBareMetal, o.Stopped, o.NoAPIServer = maybe.No, false, servers.stopped, true
	case maybe.Unknown:
		o.Survives = maybe.Unknown
	default:
		o.RestsOnBareMetal = o.RestsOnBareMetal || onBareMetal
	}
	return o
}

// controlPlaneAssessor says whether each control plane keeps a majority and an API server.
func controlPlaneAssessor() assessor {
	// A member seems to fail if its static pod was skipped.
	goesByPods := func(k *KubeOutcome) bool { return len(k.ControlPlane.failing) > 0 && k.Cluster.Source.Known.Pods }
	needs := []need{{part: kube.PartPods, gap: GapPods, required: true, inKubernetes: goesByPods}}
	return assessor{needs: needs, kubernetes: func(a *assessment, k *KubeOutcome) {
		plane := &k.ControlPlane
		if plane.DatastoreUnseen && len(k.Chain.Stopped())+len(k.Nodes) > 0 {
			a.add(DatastoreUnknown{Kube: k})
		}
		switch {
		case plane.ControllersUnseen && len(k.Chain.Stopped()) > len(k.Nodes):
			a.add(ControllersUnknown{Kube: k})
		case len(plane.Members) == 0:
			a.add(HostedControlPlane{Kube: k})
		case plane.Degraded():
			a.add(ControlPlaneDegraded{Kube: k})
		case plane.Survives == maybe.No:
			a.add(ControlPlaneStops{Kube: k})
		case plane.Survives == maybe.Unknown:
			a.add(ControlPlaneUnknown{Kube: k})
		}
	}}
}

// ControlPlaneDegraded says that no majority of the members is Ready as it is.
type ControlPlaneDegraded struct {
	harm
	Kube *KubeOutcome
}

// Key implements Cause.
func (c ControlPlaneDegraded) Key() Key {
	return Key{"control_plane_degraded", c.Kube.clusterSubject()}
}

// ControlPlaneStops says that the majority, or the last API server, would stop.
type ControlPlaneStops struct {
	harm
	Kube *KubeOutcome
}

// Key implements Cause.
func (c ControlPlaneStops) Key() Key { return Key{"loss_control_plane", c.Kube.Subject()} }

// ControlPlaneUnknown says that the control plane would rest on a member that is not known to run elsewhere.
type ControlPlaneUnknown struct {
	gap
	Kube *KubeOutcome
}

// Key implements Cause.
func (c ControlPlaneUnknown) Key() Key { return gapKey(LossUnknown, c.Kube.Subject(), GapControlPlane) }

// DatastoreUnknown says that the control plane keeps its data in a database that may stop with the hosts.
type DatastoreUnknown struct {
	gap
	Kube *KubeOutcome
}

// Key implements Cause.
func (c DatastoreUnknown) Key() Key { return gapKey(NotChecked, c.Kube.clusterSubject(), GapDatastore) }

// ControllersUnknown says that a guest which stops, and is no node, could be one of the cluster's controllers.
type ControllersUnknown struct {
	gap
	Kube *KubeOutcome
}

// Key implements Cause.
func (c ControllersUnknown) Key() Key {
	return gapKey(NotChecked, c.Kube.clusterSubject(), GapControlPlane)
}

// HostedControlPlane says that no node is a member, so the control plane is taken to run elsewhere.
type HostedControlPlane struct {
	note
	Kube *KubeOutcome
}

// Key implements Cause.
func (c HostedControlPlane) Key() Key {
	return Key{"assumed_hosted_control_plane", c.Kube.clusterSubject()}
}
