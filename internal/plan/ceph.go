package plan

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func (b *builder) daemons() ceph.Daemons { return ceph.DaemonsOf(b.host.Source.Cluster, b.host.Name) }

func (b *builder) noOut() stage {
	d, when := b.daemons(), ""
	if b.proxmox.Ceph.Presence == ceph.Unread {
		d.Groups, when = []string{b.host.Name}, " Skip this if it has no OSD."
	}
	if len(d.Groups) == 0 || d.NoOut {
		return stage{}
	}
	return stage{
		do:   []Step{b.onHost("set_noout", "Keep Ceph from rebuilding the host's OSDs elsewhere."+when, "ceph osd set-group noout "+shell(d.Groups))},
		undo: []Step{b.onHost("unset_noout", "Let Ceph rebuild the host's OSDs again."+when, "ceph osd unset-group noout "+shell(d.Groups))},
	}
}

// askCeph stands in for the gate, where that cannot read Ceph.
func (b *builder) askCeph() []Step {
	if b.proxmox.Ceph.Presence != ceph.Unread {
		return nil
	}
	name := words.Shell(b.host.Name)
	return []Step{
		b.onHost("ask_ceph", "Ceph is not read, so ask it. If the host has OSDs, go on only if they can stop.", fmt.Sprintf("ceph osd ok-to-stop $(ceph osd ls-tree %s)", name)),
		b.onHost("ask_ceph", "If it has a monitor, go on only if that can stop.", "ceph mon ok-to-stop "+name),
	}
}

func (b *builder) foundNoOut() []string {
	if b.daemons().NoOut {
		return []string{"noout set"}
	}
	return nil
}
