package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

const readCeph = "Read Proxmox over the API, or ask ceph osd ok-to-stop and ceph mon ok-to-stop."

func cephStops(r *run, c *outage.Cause) {
	for _, reason := range c.Proxmox.Ceph.Reasons {
		if reason.Kind != ceph.CannotTell {
			r.add(hostsSubject(c.Proxmox.Hosts...), fmt.Sprintf("Ceph cannot spare %s: %s.", list(c.Proxmox.Hosts, r.hostName), reason.Clause), words.Capital(reason.Fix))
		}
	}
}

func cephUnknown(r *run, c *outage.Cause) {
	p := c.Proxmox
	question := fmt.Sprintf("Whether Ceph can spare %s is not known", list(p.Hosts, r.hostName))
	if p.Ceph.Presence == ceph.Unread {
		r.add(hostsSubject(p.Hosts...), fmt.Sprintf("%s: it is not read, and %s %s down.", question, words.Join(p.Absent, "and"), isOrAre(len(p.Absent))), readCeph)
	}
	for _, reason := range p.Ceph.Reasons {
		r.add(hostsSubject(p.Hosts...), question+": "+reason.Clause+".", words.Capital(reason.Fix))
	}
}
