package outage

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Kind is a kind of cause. The comments name the fields of Cause that it has.
type Kind uint8

// What makes the answer no.
const (
	NoQuorum             Kind = iota // Proxmox
	QuorumStops                      // Proxmox
	ControlPlaneDegraded             // Kube
	ControlPlaneStops                // Kube
	WorkloadStops                    // Kube, Workload
	PlayersDropped                   // Kube, Games

	firstCost
)

// What makes it no, and may be bearable.
const (
	QDeviceDisconnected = firstCost + iota // Proxmox
	NoRoomForGuests                        // Proxmox
	TaskInterrupted                        // Proxmox, Host, Guests
	OnlyPodStops                           // Kube, Workload
	NoRoomForPods                          // Kube

	firstDoubt
)

// What makes it unknown.
const (
	PartsDown           = firstDoubt + iota // PVESource or KubeSource, Parts
	ObjectsMissing                          // KubeSource
	QuorumUnknown                           // Proxmox
	HostNotOnline                           // Proxmox, Host
	GuestsUnknown                           // Proxmox, Host, Guests
	GuestRoomUnknown                        // Proxmox
	NodeHostUnknown                         // Kube, Nodes
	ControlPlaneUnknown                     // Kube
	GameServersUnknown                      // Kube

	firstNote
)

// What is assumed, or good to know.
const (
	GuestsStop         = firstNote + iota // Proxmox, Host, Guests
	HAGuestsStop                          // Proxmox, Host, Guests
	BareMetal                             // Kube, Nodes
	HostedControlPlane                    // Kube

	// Kinds is the number of kinds.
	Kinds
)

// Weight is how a cause bears on the verdict.
type Weight uint8

// The weights, in the order of the groups of kinds above.
const (
	Harm Weight = iota
	Cost
	Doubt
	Note
)

// Weight returns the weight of every cause of the kind.
func (k Kind) Weight() Weight {
	switch {
	case k < firstCost:
		return Harm
	case k < firstDoubt:
		return Cost
	case k < firstNote:
		return Doubt
	}
	return Note
}

// Cause is one thing that bears on the verdict, and what it is about.
type Cause struct {
	Kind Kind

	PVESource  *proxmox.Snapshot
	KubeSource *kube.Snapshot
	Parts      []string // those that the answer needs

	Proxmox *ProxmoxOutcome
	Host    *placement.Host
	Guests  []*proxmox.Guest

	Kube     *KubeOutcome
	Nodes    []*placement.Node
	Workload *Workload
	Games    *Games
}

func (o *Outcome) add(c Cause) { o.Causes = append(o.Causes, &c) }

// Safe is the verdict: no if some cost is known, whatever else is not.
func (o *Outcome) Safe() maybe.Bool {
	answer := maybe.Yes
	for _, c := range o.Causes {
		switch c.Kind.Weight() {
		case Harm, Cost:
			return maybe.No
		case Doubt:
			answer = maybe.Unknown
		}
	}
	return answer
}
