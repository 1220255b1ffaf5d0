package outage

import (
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// guestAssessor says which guests, and which of their tasks, a loss stops.
func guestAssessor() assessor {
	hasGuests := func(p *ProxmoxOutcome) bool { return len(p.Residents) > 0 }
	return assessor{
		needs: []need{{part: proxmox.PartConfig, gap: GapConfigs, inProxmox: hasGuests}},
		proxmox: func(a *assessment, p *ProxmoxOutcome) {
			for _, h := range p.Hosts {
				if a.Mode == Loss {
					a.stopGuests(p, h)
				}
			}
		},
	}
}

func (a *assessment) stopGuests(p *ProxmoxOutcome, h *placement.Host) {
	var stopping, managed, unknown []*proxmox.Guest
	for _, g := range p.Residents {
		if g.Host != h.Name {
			continue
		}
		if InTask(g) {
			a.add(TaskInterrupted{Host: h, Guest: g})
		}
		if only := a.scenario.OnlyGuests; only != nil && !only[g.VMID] && g.HoldsMemory() == maybe.Yes {
			a.add(UnexpectedGuest{Host: h, Guest: g})
		}
		switch {
		case g.HoldsMemory() == maybe.No || h.State != proxmox.Online:
		case g.HoldsMemory() == maybe.Unknown:
			unknown = append(unknown, g)
		case g.HAManaged() && !h.Source.Cluster.Standalone:
			managed = append(managed, g)
		default:
			stopping = append(stopping, g)
		}
	}
	if len(unknown) > 0 {
		a.add(GuestsUnknown{Host: h, Guests: unknown})
	}
	if len(stopping) > 0 {
		a.add(GuestsStop{Host: h, Guests: stopping})
	}
	if len(managed) > 0 {
		a.add(HAGuestsStop{Proxmox: p, Host: h, Guests: managed})
	}
}

// InTask reports whether a task holds the guest's lock. A hibernated VM keeps its lock, and has nothing under way.
func InTask(g *proxmox.Guest) bool { return g.Lock != "" && g.Lock != "suspended" }

// UnexpectedGuest runs on a host that goes, and is not among the scenario's OnlyGuests.
type UnexpectedGuest struct {
	harm
	Host  *placement.Host
	Guest *proxmox.Guest
}

// Key implements Cause.
func (c UnexpectedGuest) Key() Key {
	return Key{"unexpected_guest", GuestSubject(c.Host.Source, c.Guest)}
}

// TaskInterrupted is a guest whose lock a task holds.
type TaskInterrupted struct {
	cost
	Host  *placement.Host
	Guest *proxmox.Guest
}

// Key implements Cause.
func (c TaskInterrupted) Key() Key {
	return Key{"loss_guest_task", GuestSubject(c.Host.Source, c.Guest)}
}

// GuestsUnknown are the guests of a host that may or may not run.
type GuestsUnknown struct {
	gap
	Host   *placement.Host
	Guests []*proxmox.Guest
}

// Key implements Cause.
func (c GuestsUnknown) Key() Key { return gapKey(LossUnknown, HostsSubject(c.Host), GapGuestState) }

// GuestsStop are the guests that are down until their host is back.
type GuestsStop struct {
	note
	Host   *placement.Host
	Guests []*proxmox.Guest
}

// Key implements Cause.
func (c GuestsStop) Key() Key { return Key{"loss_guests", HostsSubject(c.Host)} }

// HAGuestsStop are the guests of a host that stop, and that HA should start again.
type HAGuestsStop struct {
	note
	Proxmox *ProxmoxOutcome
	Host    *placement.Host
	Guests  []*proxmox.Guest
}

// Key implements Cause.
func (c HAGuestsStop) Key() Key { return Key{"loss_guests", HostsSubject(c.Host)} }
