package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// haRoomAssessor says whether the other hosts have the memory for HA's guests.
func haRoomAssessor() assessor {
	isShort := func(p *ProxmoxOutcome) bool { return p.HAHeadroom.Value() < 0 || len(p.Guests.Overfilled) > 0 }
	return assessor{
		needs: []need{
			{part: proxmox.PartHA, gap: GapHA, inProxmox: (*ProxmoxOutcome).hasPeers, required: true},
			{part: proxmox.PartHARules, gap: GapHARules, inProxmox: (*ProxmoxOutcome).hasHAGuests, required: true},
			{part: proxmox.PartVersion, gap: GapHA, inProxmox: (*ProxmoxOutcome).hasHAGuests, required: true, dispensable: true},
			// It has the size of the ZFS cache, which counts as used until it is known.
			{part: proxmox.PartHostPressure, gap: GapZFSCache, inProxmox: isShort, required: true, dispensable: true, ofEveryHost: true},
		},
		proxmox: assessHARoom,
	}
}

func assessHARoom(a *assessment, p *ProxmoxOutcome) {
	if p.HAHeadroom.Value() < 0 && !p.Source.Cluster.Standalone {
		a.add(NoRoomForGuests{Proxmox: p})
		return
	}
	for _, over := range p.Guests.Overfilled {
		if a.Mode == Maintenance {
			a.add(RoundOverfillsHost{Proxmox: p, Overfill: over})
		} else {
			a.add(HostOverfilled{Proxmox: p, Overfill: over})
		}
	}
	// GuestsUnknown covers the guests whose size is not known.
	statesKnown := !slices.ContainsFunc(p.Residents, func(g *proxmox.Guest) bool { return g.HoldsMemory() == maybe.Unknown })
	switch {
	case a.Mode == Maintenance || !p.hasHAGuests() || !statesKnown:
	case !p.HAHeadroom.Known():
		a.add(GuestRoomUnknown{Proxmox: p})
	case p.HAHeadroom.Value() < p.ZFSCache:
		a.add(CacheGivesWay{Proxmox: p})
	}
}

// NoRoomForGuests says that HA's guests need more memory than all other hosts have free.
type NoRoomForGuests struct {
	cost
	Proxmox *ProxmoxOutcome
}

// Key implements Cause.
func (c NoRoomForGuests) Key() Key { return Key{"loss_ha_room", c.Proxmox.Subject()} }

// HostOverfilled is a host to which HA would send more than fits.
type HostOverfilled struct {
	cost
	Proxmox  *ProxmoxOutcome
	Overfill guests.Overfill
}

// Key implements Cause.
func (c HostOverfilled) Key() Key { return Key{"loss_ha_overfill", c.Proxmox.Subject()} }

// RoundOverfillsHost is HostOverfilled in maintenance, which nobody should bring about on purpose.
type RoundOverfillsHost struct {
	harm
	Proxmox  *ProxmoxOutcome
	Overfill guests.Overfill
}

// Key implements Cause.
func (c RoundOverfillsHost) Key() Key { return Key{"loss_ha_overfill", c.Proxmox.Subject()} }

// GuestRoomUnknown says that the free memory for HA's guests is not known.
type GuestRoomUnknown struct {
	gap
	Proxmox *ProxmoxOutcome
}

// Key implements Cause.
func (c GuestRoomUnknown) Key() Key { return gapKey(LossUnknown, c.Proxmox.Subject(), GapHARoom) }

// CacheGivesWay says that HA's guests fit only if the ZFS cache of the other hosts shrinks.
type CacheGivesWay struct {
	note
	Proxmox *ProxmoxOutcome
}

// Key implements Cause.
func (c CacheGivesWay) Key() Key { return Key{"assumed_zfs_cache", c.Proxmox.Subject()} }
