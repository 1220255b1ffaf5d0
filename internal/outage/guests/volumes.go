package guests

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// VolumeUse is a volume with the ways in which a guest's config names it.
type VolumeUse struct {
	*proxmox.Volume
	Current    bool // in the live config
	InSnapshot bool
}

func (v VolumeUse) attached() bool { return v.Current && v.Attached() }

// volumes returns what must get to the target.
func (m *move) volumes() []VolumeUse {
	g := m.guest
	// Snapshots that have not been read are taken to hold the disks of today.
	unread := !g.Inactive.Complete && g.Snapshots.Count != maybe.Of(0) && m.method != recovery
	if unread {
		m.doubt(Snapshots)
	}
	var all []VolumeUse
	index := map[string]int{}
	for i := range g.Config.Volumes {
		if v := &g.Config.Volumes[i]; m.method != recovery || v.Attached() {
			index[v.ID()] = len(all)
			all = append(all, VolumeUse{v, true, unread && g.Snapshots.Count.Known() && v.Attached()})
		}
	}
	if m.method == recovery {
		return all
	}
	for i := range g.Inactive.InSnapshots {
		v := &g.Inactive.InSnapshots[i]
		if at, listed := index[v.ID()]; listed {
			all[at].InSnapshot = true
		} else {
			all = append(all, VolumeUse{Volume: v, InSnapshot: true})
		}
	}
	for i := range g.Inactive.Pending {
		v := &g.Inactive.Pending[i]
		// A name that is only a size asks for a disk that does not exist yet.
		if _, listed := index[v.ID()]; !listed && !proxmox.ParseNumber(v.Name).Known() {
			all = append(all, VolumeUse{Volume: v})
		}
	}
	return all
}

func (m *move) checkVolumes() *Obstacle {
	var unsure *Obstacle
	for _, v := range m.volumes() {
		b := m.checkVolume(v)
		if b != nil && !b.uncertain() {
			return b
		}
		unsure = cmp.Or(unsure, b)
	}
	return unsure
}

func (m *move) checkVolume(v VolumeUse) *Obstacle {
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
		return &Obstacle{Code: StorageUnknown, Volume: v}
	case s.Disabled:
		return &Obstacle{Code: StorageDisabled, Volume: v}
	case !s.EnabledOn(m.to.Name):
		return &Obstacle{Code: StorageNotOnHost, Volume: v}
	case len(s.Content) > 0 && !slices.Contains(s.Content, content):
		return &Obstacle{Code: StorageContent, Volume: v, Name: content}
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
	case m.from.active(v.Storage) && m.to.Stats.CPUs.Known():
		return &Obstacle{Code: StorageInactive, Volume: v}
	}
	// A storage that is in use and seems inactive has only stopped reporting.
	m.doubt(TargetStorage)
	return nil
}

// checkSnippets checks the files that a guest needs to start. Proxmox neither looks for them nor copies them.
func (m *move) checkSnippets() *Obstacle {
	for i := range m.guest.Config.Snippets {
		v := VolumeUse{Volume: &m.guest.Config.Snippets[i], Current: true}
		switch s, known := m.cluster.storages[v.Storage]; {
		case !known:
			return &Obstacle{Code: StorageUnknown, Volume: v}
		case !s.EnabledOn(m.to.Name):
			return &Obstacle{Code: StorageNotOnHost, Volume: v}
		case !s.Shared:
			m.doubt(Snippets)
		case !m.to.active(v.Storage):
			m.doubt(TargetStorage)
		}
	}
	return nil
}

func (h *host) active(storage string) bool {
	s := h.storages[storage]
	return s != nil && s.Active == maybe.Yes
}

// checkPath checks a volume that is on no storage.
func (m *move) checkPath(v VolumeUse) *Obstacle {
	switch {
	case v.Name == "cdrom" && m.method == recovery:
		m.doubt(Devices)
	case v.Name == "cdrom":
		return &Obstacle{Code: HostCDDrive, Volume: v}
	case !v.Shared && (v.Current || m.guest.Kind == proxmox.QEMU):
		return &Obstacle{Code: HostPath, Volume: v}
	}
	return nil
}

func (m *move) checkLocalVolume(v VolumeUse, s proxmox.StorageConfig) *Obstacle {
	if v.CloudInit() {
		return nil // it is tiny, and made anew where it is missing
	}
	owner, base := parseName(v.Name)
	job := m.replication()
	replicable := s.Kind == "zfspool" && v.Replicate && owner == m.guest.VMID
	replicated := replicable && job != nil
	switch {
	case v.CDROM:
		return &Obstacle{Code: LocalImage, Volume: v}
	case replicable && !m.cluster.pve.ReplicationsKnown:
		return &Obstacle{Code: ReplicationUnread, Volume: v}
	case m.method == recovery:
		return m.checkReplica(v, replicated)
	case owner != m.guest.VMID:
		return &Obstacle{Code: ForeignVolume, Volume: v}
	case base != "":
		return &Obstacle{Code: LinkedClone, Volume: v}
	case m.guest.Template && m.cluster.hasClone(v.Volume):
		return &Obstacle{Code: HasLinkedClones, Volume: v}
	case !slices.Contains([]string{"dir", "btrfs", "zfspool", "lvm", "lvmthin"}, s.Kind):
		return &Obstacle{Code: CannotCopy, Volume: v}
	case v.InSnapshot && v.Key != "vmstate" && !m.copiesSnapshots(v, s, replicated):
		return &Obstacle{Code: LocalSnapshot, Volume: v}
	}
	m.localDisks = m.localDisks || m.method == live && v.attached() && v.Key != "tpmstate0"
	m.usesReplica = m.usesReplica || replicated
	if !replicated {
		m.copied = append(m.copied, v.Volume)
	}
	return nil
}

func (m *move) copiesSnapshots(v VolumeUse, s proxmox.StorageConfig, replicated bool) bool {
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
