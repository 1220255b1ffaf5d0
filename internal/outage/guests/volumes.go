package guests

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// volume is a volume with the ways in which a guest's config names it.
type volume struct {
	*proxmox.Volume
	current    bool // in the live config
	inSnapshot bool
}

func (v volume) attached() bool { return v.current && v.Attached() }

func (v volume) String() string {
	switch {
	case v.current && v.CDROM && !v.CloudInit():
		return "CD drive " + v.Key
	case v.current:
		return "disk " + v.Key
	case v.inSnapshot:
		return "snapshot's volume " + v.ID()
	}
	return "pending volume " + v.ID()
}

// volumes returns what must get to the target.
func (m *move) volumes() []volume {
	g := m.guest
	// Snapshots that have not been read are taken to hold the disks of today.
	unread := !g.Inactive.Complete && g.Snapshots.Count != maybe.Of(0) && m.method != recovery
	if unread {
		m.doubt(Snapshots)
	}
	var all []volume
	index := map[string]int{}
	for i := range g.Config.Volumes {
		if v := &g.Config.Volumes[i]; m.method != recovery || v.Attached() {
			index[v.ID()] = len(all)
			all = append(all, volume{v, true, unread && g.Snapshots.Count.Known && v.Attached()})
		}
	}
	if m.method == recovery {
		return all
	}
	for i := range g.Inactive.InSnapshots {
		v := &g.Inactive.InSnapshots[i]
		if at, listed := index[v.ID()]; listed {
			all[at].inSnapshot = true
		} else {
			all = append(all, volume{Volume: v, inSnapshot: true})
		}
	}
	for i := range g.Inactive.Pending {
		v := &g.Inactive.Pending[i]
		// A name that is only a size asks for a disk that does not exist yet.
		if _, listed := index[v.ID()]; !listed && !proxmox.ParseNumber(v.Name).Known {
			all = append(all, volume{Volume: v})
		}
	}
	return all
}

func (m *move) checkVolumes() *obstacle {
	var unsure *obstacle
	for _, v := range m.volumes() {
		b := m.checkVolume(v)
		if b != nil && b.reason != "" {
			return b
		}
		unsure = cmp.Or(unsure, b)
	}
	return unsure
}

func (m *move) checkVolume(v volume) *obstacle {
	if v.Storage == "" {
		return m.checkPath(v)
	}
	s, known := m.cluster.storages[v.Storage]
	content := "images"
	if strings.HasPrefix(v.Name, "iso/") {
		content = "iso"
	} else if m.guest.Kind == proxmox.LXC {
		content = "rootdir"
	}
	switch {
	case !known:
		return unknown("the storage %s of its %s is not known", v.Storage, v)
	case s.Disabled:
		return blocked(Storage, "Enable the storage, or remove the volume.", "its %s is on %s, which is disabled", v, v.Storage)
	case !s.EnabledOn(m.to.Name):
		return blocked(Storage, "Move the volume to a storage that both hosts have.", "its %s is on %s, which %s does not have", v, v.Storage, m.to.Name)
	case len(s.Content) > 0 && !slices.Contains(s.Content, content):
		return blocked(Storage, "Add that content type to the storage.", "its %s is on %s, which lacks the content type %s", v, v.Storage, content)
	case s.Shared && !v.attached():
		return nil
	}
	if !s.Shared {
		if b := m.checkLocalVolume(v, s); b != nil {
			return b
		}
	}
	switch {
	case m.to.active(v.Storage):
		return nil
	case m.from.active(v.Storage) && m.to.Stats.CPUs.Known:
		return blocked(Storage, "On that host, check: pvesm status", "its %s is on %s, which is not active on %s", v, v.Storage, m.to.Name)
	}
	// A storage that is in use and seems inactive has only stopped reporting.
	m.doubt(TargetStorage)
	return nil
}

func (h *host) active(storage string) bool {
	s := h.storages[storage]
	return s != nil && s.Active == maybe.Yes
}

// checkPath checks a volume that is on no storage.
func (m *move) checkPath(v volume) *obstacle {
	switch {
	case v.Name == "cdrom" && m.method == recovery:
		m.doubt(Devices)
	case v.Name == "cdrom":
		return blocked(Device, ejectRemedy(v), "its %s is the host's own drive", v)
	case !v.Shared && (v.current || m.guest.Kind == proxmox.QEMU):
		return blocked(LocalDisk, "If every host has the same data there, add shared=1 to it.", "its %s is the host's %s", v, v.Name)
	}
	return nil
}

func ejectRemedy(v volume) string {
	if v.inSnapshot {
		return "Eject it, and delete the snapshots that have it."
	}
	return "Eject it."
}

func (m *move) checkLocalVolume(v volume, s proxmox.StorageConfig) *obstacle {
	const moveIt = "Move the disk to shared storage."
	if v.CloudInit() {
		return nil // it is tiny, and made anew where it is missing
	}
	owner, base := parseName(v.Name)
	job := m.replication()
	replicable := s.Kind == "zfspool" && v.Replicate && owner == m.guest.VMID
	replicated := replicable && job != nil
	switch {
	case v.CDROM:
		return blocked(LocalDisk, ejectRemedy(v), "its %s is an image on the local storage %s", v, v.Storage)
	case replicable && !m.cluster.pve.ReplicationsKnown:
		return unknown("its %s is on the local storage %s, and the replication jobs have not been read", v, v.Storage)
	case m.method == recovery:
		return m.checkReplica(v, replicated)
	case owner != m.guest.VMID:
		return blocked(LocalDisk, "Detach the disk first; if it is a pod's volume, drain the node.", "its local %s is named for another guest", v)
	case base != "":
		return blocked(LocalDisk, moveIt, "its %s is a linked clone on the local storage %s", v, v.Storage)
	case m.guest.Template && m.cluster.hasClone(v.Volume):
		return blocked(LocalDisk, "Make full copies of its linked clones.", "its local %s has linked clones", v)
	case !slices.Contains([]string{"dir", "btrfs", "zfspool", "lvm", "lvmthin"}, s.Kind):
		return blocked(LocalDisk, moveIt, "its %s is on %s, from which Proxmox cannot copy", v, v.Storage)
	case v.inSnapshot && v.Key != "vmstate" && !m.copiesSnapshots(v, s, replicated):
		return blocked(LocalDisk, "Delete its snapshots.", "its %s has a snapshot on the local storage %s", v, v.Storage)
	}
	m.localDisks = m.localDisks || m.method == live && v.attached() && v.Key != "tpmstate0"
	if !replicated {
		m.copied = append(m.copied, v.Volume)
	}
	return nil
}

func (m *move) copiesSnapshots(v volume, s proxmox.StorageConfig, replicated bool) bool {
	switch {
	case m.method == live:
		return replicated
	case m.guest.Kind == proxmox.LXC:
		return s.Kind == "zfspool" || s.Kind == "btrfs"
	}
	return s.Kind == "zfspool" || s.Kind == "btrfs" && strings.HasSuffix(v.Name, ".raw") || strings.HasSuffix(v.Name, ".qcow2") && !s.VolumeChain
}

// parseName returns the guest that a volume is named for, and the volume that it
// is a linked clone of. Names are such as vm-100-disk-0, 100/any.qcow2 and
// base-900-disk-0/vm-100-disk-0.
func parseName(name string) (owner int, base string) {
	elements := strings.Split(name, "/")
	last := len(elements) - 1
	if i := slices.IndexFunc(elements[:last], func(e string) bool { return strings.HasPrefix(e, "base") }); i >= 0 {
		base = strings.Join(elements[:i+1], "/")
	}
	if last > 0 {
		if folder, ok := proxmox.ParseVMID(elements[last-1]); ok {
			return folder, base
		}
	}
	if fields := strings.Split(elements[last], "-"); len(fields) > 2 {
		owner, _ = proxmox.ParseVMID(fields[1])
	}
	return owner, base
}

func (c *Cluster) hasClone(of *proxmox.Volume) bool {
	for i := range c.pve.Guests {
		config := c.pve.Guests[i].Config
		if config != nil && slices.ContainsFunc(config.Volumes, func(v proxmox.Volume) bool {
			_, base := parseName(v.Name)
			return v.Storage == of.Storage && base == of.Name
		}) {
			return true
		}
	}
	return false
}
