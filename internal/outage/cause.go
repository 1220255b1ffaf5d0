package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Kind is a kind of cause. The comments name the fields of Cause that it has.
type Kind uint8

// What makes the answer no.
const (
	NoQuorum             Kind = iota // Proxmox
	QuorumStops                      // Proxmox
	CephStops                        // Proxmox
	GuestStuck                       // Proxmox, Host, Fate
	ControlPlaneDegraded             // Kube
	ControlPlaneStops                // Kube
	WorkloadStops                    // Kube, Workload
	BudgetBroken                     // Kube, Budget
	DrainBlocked                     // Kube, Pods, Budget; only in maintenance
	PlayersDropped                   // Kube, Games

	firstCost
)

// What makes it no, and may be bearable.
const (
	QDeviceDisconnected = firstCost + iota // Proxmox
	NoRoomForGuests                        // Proxmox
	HostOverfilled                         // Proxmox, Overfill
	GuestStaysDown                         // Proxmox, Host, Fate; only in maintenance
	GuestRestarts                          // Proxmox, Host, Fate; only in maintenance
	WorkloadRestarts                       // Kube, Workload; only in maintenance
	TaskInterrupted                        // Proxmox, Host, Guests
	OnlyPodStops                           // Kube, Workload
	BarePodStops                           // Kube, Pods
	NoRoomForPods                          // Kube, Pods

	firstDoubt
)

// What makes it unknown.
const (
	PartsDown           = firstDoubt + iota // PVESource or KubeSource, Parts
	ObjectsMissing                          // KubeSource
	ObjectsLoading                          // KubeSource
	QuorumUnknown                           // Proxmox
	CephUnknown                             // Proxmox
	HostNotOnline                           // Proxmox, Host
	GuestsUnknown                           // Proxmox, Host, Guests
	GuestFateUnknown                        // Proxmox, Host, Fate
	DrainUnknown                            // Kube, Pods, and Budget or Workload; only in maintenance
	GuestRoomUnknown                        // Proxmox
	NodeHostUnknown                         // Kube, Nodes
	ControlPlaneUnknown                     // Kube
	GameServersUnknown                      // Kube

	lastDoubt = GameServersUnknown
)

// NotChecked makes it unknown for those who are strict. It has What.
const NotChecked = lastDoubt + 1

// What is assumed, or good to know.
const (
	GuestsStop         = NotChecked + 1 + iota // Proxmox, Host, Guests
	HAGuestsStop                               // Proxmox, Host, Guests
	OtherHostsDown                             // Proxmox
	DrainRefused                               // Kube, Pods, Budget
	PlayersAwaited                             // Kube, Games; only in maintenance
	VolumePinned                               // Kube, Pods
	PodsWaiting                                // Kube, Pods
	CacheGivesWay                              // Proxmox
	BareMetal                                  // Kube, Nodes
	HostedControlPlane                         // Kube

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
	Unchecked
	Note
)

// Weight returns the weight of every cause of the kind.
func (k Kind) Weight() Weight {
	switch {
	case k < firstCost:
		return Harm
	case k < firstDoubt:
		return Cost
	case k <= lastDoubt:
		return Doubt
	case k == NotChecked:
		return Unchecked
	}
	return Note
}

// Cause is one thing that bears on the verdict, and what it is about.
type Cause struct {
	Kind Kind

	PVESource  *proxmox.Snapshot
	KubeSource *kube.Snapshot
	Parts      []string // those that the answer needs
	What       string   // one word
	OfGuests   bool     // it is about the moves of guests

	Proxmox  *ProxmoxOutcome
	Host     *placement.Host
	Guests   []*proxmox.Guest
	Fate     *guests.Result
	Overfill *guests.Overfill

	Kube     *KubeOutcome
	Nodes    []*placement.Node
	Workload *Workload
	Pods     []pods.Result // by name; those that are waiting have no fate
	Budget   *pods.BudgetLoss
	Games    *Games
}

func (o *Outcome) add(c Cause) { o.Causes = append(o.Causes, &c) }

// What can go unchecked, besides what the packages beneath name.
const (
	GapKubernetes = "kubernetes"
	GapCeph       = "ceph"
	GapBadInput   = "bad_input"
)

// notChecked notes something that could change the answer.
func (o *Outcome) notChecked(what string) { o.addGap(Cause{What: what}) }

func (o *Outcome) addGap(c Cause) {
	if !slices.Contains(o.NotChecked, c.What) {
		c.Kind = NotChecked
		o.NotChecked = append(o.NotChecked, c.What)
		o.add(c)
	}
}

// Terms are what somebody asks of an answer.
type Terms struct {
	Strict   bool            // what is not checked makes it unknown
	Accepted map[*Cause]bool // these do not count
}

// Safe is the verdict on nobody's terms.
func (o *Outcome) Safe() maybe.Bool { return o.Verdict(Terms{}) }

// Verdict is no if some harm or cost is known, whatever else is not. Maintenance takes costs for granted.
func (o *Outcome) Verdict(terms Terms) maybe.Bool {
	answer := maybe.Yes
	for _, c := range o.Causes {
		if terms.Accepted[c] {
			continue
		}
		switch weight := c.Kind.Weight(); {
		case weight == Harm, weight == Cost && o.Mode == Loss:
			return maybe.No
		case weight == Doubt, weight == Unchecked && terms.Strict:
			answer = maybe.Unknown
		}
	}
	return answer
}
