package outage

import (
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// hostAssessor says whether the hosts are in a state to be asked about.
func hostAssessor() assessor {
	return assessor{
		// Proxmox goes on showing old statistics for five minutes, and only their time gives that away.
		needs: []need{{part: proxmox.PartMetrics, gap: GapStatistics, inProxmox: always[ProxmoxOutcome], dispensable: true}},
		proxmox: func(a *assessment, p *ProxmoxOutcome) {
			if len(p.Absent) > 0 {
				a.add(OtherHostsDown{Proxmox: p})
			}
			for _, h := range p.Hosts {
				if h.State != proxmox.Online {
					a.add(HostNotOnline{Host: h})
				}
			}
		},
	}
}

// OtherHostsDown says that the outcome counts on nothing on the hosts in Proxmox.Absent.
type OtherHostsDown struct {
	note
	Proxmox *ProxmoxOutcome
}

// Key implements Cause.
func (c OtherHostsDown) Key() Key {
	return Key{"other_hosts_down", stack.Subject{PVECluster: c.Proxmox.Source.Name}}
}

// HostNotOnline is a host of which it is not known what runs there.
type HostNotOnline struct {
	gap
	Host *placement.Host
}

// Key implements Cause.
func (c HostNotOnline) Key() Key { return gapKey(LossUnknown, HostsSubject(c.Host), GapHostState) }
