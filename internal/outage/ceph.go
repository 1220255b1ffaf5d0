package outage

import (
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// cephAssessor says whether the hosts' own Ceph keeps serving.
func cephAssessor() assessor {
	mayExist := func(p *ProxmoxOutcome) bool { return p.Ceph.Presence != ceph.None }
	return assessor{
		needs:   []need{{part: proxmox.PartCeph, gap: GapCeph, inProxmox: mayExist}},
		proxmox: assessCeph,
	}
}

func assessCeph(a *assessment, p *ProxmoxOutcome) {
	if p.Ceph.Presence == ceph.Unread {
		a.notChecked(GapCeph)
	}
	// With a host down already, the next one is what stops a Ceph. No plan should be made on the chance that it does not.
	if p.Ceph.Presence == ceph.Unread && len(p.Absent) > 0 {
		a.add(CephUnknown{Proxmox: p})
	}
	for _, reason := range p.Ceph.Reasons {
		if reason.Certain() {
			a.add(CephStops{Proxmox: p, Reason: reason})
		} else {
			a.add(CephUnknown{Proxmox: p, Reason: reason})
		}
	}
	for _, flag := range p.Ceph.Setbacks {
		keepsDown := proxmox.EffectOfCephFlag(flag.Flag) == proxmox.FlagKeepsOSDsDown
		if keepsDown && a.Mode == Maintenance {
			a.add(CephStops{Proxmox: p, Reason: flag})
		} else {
			a.add(CephStaysDegraded{Proxmox: p, Flag: flag})
		}
	}
}

// CephStops is one reason why Ceph cannot spare the hosts.
type CephStops struct {
	harm
	Proxmox *ProxmoxOutcome
	Reason  ceph.Reason
}

// Key implements Cause.
func (c CephStops) Key() Key { return Key{"loss_ceph", c.Proxmox.Subject()} }

// CephStaysDegraded is a flag that keeps Ceph from becoming whole once the hosts are back.
type CephStaysDegraded struct {
	cost
	Proxmox *ProxmoxOutcome
	Flag    ceph.FlagSet
}

// Key implements Cause.
func (c CephStaysDegraded) Key() Key { return Key{"loss_ceph_recovery", c.Proxmox.Subject()} }

// CephUnknown is one reason why it is not known whether Ceph can spare the hosts.
type CephUnknown struct {
	gap
	Proxmox *ProxmoxOutcome
	Reason  ceph.Reason // nil if Ceph is not read, and another host is down
}

// Key implements Cause.
func (c CephUnknown) Key() Key { return gapKey(LossUnknown, c.Proxmox.Subject(), GapCephState) }
