package proxmox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Hardware is what a guest's config asks of its host.
type Hardware struct {
	Volumes []Volume // by key
	Devices []Device // by key
	Bridges []string // sorted
	// Snippets are the hookscript and the cloud-init files, without which the guest does not start. By ID.
	Snippets []Volume
	// UncheckedKeys may ask something of the host that is not modelled, as args and hugepages do. They are sorted.
	UncheckedKeys []string
	CPU           GuestCPU
	// VNCClipboard keeps a VM from moving live if its Machine is older than 10.1.
	VNCClipboard bool
	Machine      string // such as pc-q35-9.2; without a version, the newest at the VM's start
}

// GuestCPU is a guest's CPU settings. A number is 0 if its key is absent.
type GuestCPU struct {
	Sockets, Cores, VCPUs, Limit float64
	Model                        string // empty for Proxmox's default
	ExtraFlags                   bool   // the config turns on flags beyond the model's
}

// Volume is a disk, a CD drive or a mount point.
type Volume struct {
	Key     string // such as scsi0, unused1, rootfs or vmstate
	Storage string // empty for a path on the host, and for the host's CD drive
	Name    string // on the storage, or the path, or "cdrom"
	Size    maybe.Float

	CDROM, Shared, Backup, Replicate bool
}

// InactiveVolumes are those that a guest's config names outside its live part.
// They move with the guest.
type InactiveVolumes struct {
	InSnapshots []Volume // by ID
	Pending     []Volume // only the files give them
	// Complete says that InSnapshots covers every snapshot.
	Complete bool
}

// SortVolumes sorts volumes by ID, and drops the repeats.
func SortVolumes(volumes []Volume) []Volume {
	compare := func(a, b Volume) int { return cmp.Or(cmp.Compare(a.Storage, b.Storage), cmp.Compare(a.Name, b.Name)) }
	slices.SortStableFunc(volumes, compare)
	return slices.Clone(slices.CompactFunc(volumes, func(a, b Volume) bool { return compare(a, b) == 0 }))
}

// Device is a piece of the host that a guest uses.
type Device struct {
	Key     string // such as hostpci0 or amd-sev
	Kind    DeviceKind
	Mapping string // empty for a raw device
}

// DeviceKind is the sort of a Device.
type DeviceKind string

// The kinds of device. The first three can be mapped, and are named as the API names their mappings.
const (
	PCI             DeviceKind = "pci"
	USB             DeviceKind = "usb"
	Directory       DeviceKind = "dir"
	Port            DeviceKind = "port" // serial or parallel
	SharedMemory    DeviceKind = "ivshmem"
	EncryptedMemory DeviceKind = "encrypted"
	DeviceNode      DeviceKind = "node" // a container's devN
	HostGraphics    DeviceKind = "gpu"  // vga: virtio-gl renders on the host's GPU
)

// Set takes one key of a config or of a snapshot. A key is understood, harmless, or kept in UncheckedKeys.
func (h *Hardware) Set(key, value string) {
	if v, ok := ParseVolume(key, value); ok {
		h.Volumes = put(h.Volumes, v, func(v Volume) string { return v.Key })
		return
	}
	if d, ok := parseDevice(key, value); ok {
		h.Devices = put(h.Devices, d, func(d Device) string { return d.Key })
		return
	}
	switch keyName(key) {
	case "net":
		if bridge := property(value, "bridge"); bridge != "" && len(h.Bridges) < maxKeyIndex {
			h.Bridges = put(h.Bridges, strings.Clone(bridge), func(name string) string { return name })
		}
	case "sockets":
		h.CPU.Sockets = ParseNumber(value).Value()
	case "cores":
		h.CPU.Cores = ParseNumber(value).Value()
	case "vcpus":
		h.CPU.VCPUs = ParseNumber(value).Value()
	case "cpulimit":
		h.CPU.Limit = ParseNumber(value).Value()
	case "cpu":
		h.CPU.Model, h.CPU.ExtraFlags = strings.Clone(mainProperty(value, "cputype")), strings.Contains(property(value, "flags"), "+")
	case "vga":
		h.VNCClipboard = property(value, "clipboard") == "vnc"
	case "machine":
		h.Machine = strings.Clone(mainProperty(value, "type"))
	case "hookscript", "cicustom":
		h.addSnippets(key, value)
	default:
		h.noteUnchecked(key, value)
	}
}

// put adds an item to a sorted list, in place of one with the same key.
func put[T any](list []T, item T, key func(T) string) []T {
	i, found := slices.BinarySearchFunc(list, key(item), func(other T, k string) int { return cmp.Compare(key(other), k) })
	if found {
		list[i] = item
		return list
	}
	return slices.Insert(list, i, item)
}

// maxKeyIndex is above the highest number in a key, which is that of mp255.
const maxKeyIndex = 1000

// keyName returns a key without its number: scsi for scsi12.
func keyName(key string) string {
	name := strings.TrimRight(key, "0123456789")
	if len(key)-len(name) >= len(strconv.Itoa(maxKeyIndex)) {
		return key
	}
	return name
}

// ParseVolume reads a key of a config, and reports whether it names a volume.
func ParseVolume(key, value string) (Volume, bool) {
	var id string
	backup := true
	switch keyName(key) {
	case "ide", "sata", "scsi", "virtio", "efidisk", "tpmstate", "vmstate", "unused", "rootfs":
		id = cmp.Or(mainProperty(value, "file"), property(value, "volume"))
	case "mp":
		id, backup = mainProperty(value, "volume"), false
	}
	if id == "" || id == "none" {
		return Volume{}, false
	}
	id = strings.Clone(id)
	v := Volume{
		Key: strings.Clone(key), Name: id, Size: parseSize(property(value, "size")),
		CDROM:     property(value, "media") == "cdrom" || id == "cdrom",
		Shared:    boolProperty(value, "shared", false),
		Backup:    boolProperty(value, "backup", backup) || key == "rootfs",
		Replicate: boolProperty(value, "replicate", true),
	}
	if storage, name, ok := strings.Cut(id, ":"); ok && !strings.HasPrefix(id, "/") {
		v.Storage, v.Name = storage, name
	}
	return v, true
}

func parseDevice(key, value string) (Device, bool) {
	var d Device
	switch keyName(key) {
	case "hostpci":
		d = Device{Kind: PCI, Mapping: property(value, "mapping")}
	case "usb":
		if !strings.EqualFold(mainProperty(value, "host"), "spice") {
			d = Device{Kind: USB, Mapping: property(value, "mapping")}
		}
	case "virtiofs":
		d = Device{Kind: Directory, Mapping: mainProperty(value, "dirid")}
	case "serial", "parallel":
		if value != "socket" {
			d.Kind = Port
		}
	case "ivshmem":
		d.Kind = SharedMemory
	case "amd-sev", "intel-tdx":
		d.Kind = EncryptedMemory
	case "vga":
		if mainProperty(value, "type") == "virtio-gl" {
			d.Kind = HostGraphics
		}
	case "dev":
		d.Kind = DeviceNode
	}
	if d.Kind == "" {
		return d, false
	}
	d.Key, d.Mapping = strings.Clone(key), strings.Clone(d.Mapping)
	return d, true
}

// parseSize reads a size such as 32G, and returns bytes.
func parseSize(value string) maybe.Float {
	for i, unit := range []string{"K", "M", "G", "T"} {
		if number, ok := strings.CutSuffix(value, unit); ok {
			return ParseNumber(number).Mul(maybe.Of(float64(int64(1) << (10 * (i + 1)))))
		}
	}
	return ParseNumber(value)
}

// ID returns the volume as the config spells it.
func (v *Volume) ID() string {
	if v.Storage == "" {
		return v.Name
	}
	return v.Storage + ":" + v.Name
}

// Attached reports whether the guest uses the volume when it runs.
func (v *Volume) Attached() bool { return keyName(v.Key) != "unused" && v.Key != "vmstate" }

// CloudInit reports whether Proxmox generates the volume from the config.
func (v *Volume) CloudInit() bool {
	return v.CDROM && strings.Contains(v.Name, "vm-") && strings.Contains(v.Name, "-cloudinit")
}

// BackupDisks counts the disks and mount points that a backup takes, and returns
// the keys of those that it leaves out, which a bind mount always is. CD drives,
// unused disks, and EFI and TPM state are neither.
func (h *Hardware) BackupDisks() (included int, excluded []string) {
	for i := range h.Volumes {
		v := &h.Volumes[i]
		name := keyName(v.Key)
		if v.CDROM || !v.Attached() || name == "efidisk" || name == "tpmstate" {
			continue
		}
		if v.Backup && (name != "mp" || v.Storage != "") {
			included++
		} else {
			excluded = append(excluded, v.Key)
		}
	}
	return included, excluded
}

// HostCPU is a host's processor.
type HostCPU struct {
	Model, Vendor string   // the vendor is empty before late PVE 9
	Flags         []string // as in /proc/cpuinfo; sorted
}

// MappingID names a resource mapping.
type MappingID struct {
	Kind DeviceKind
	Name string
}

// Mapping gives one name to a device on several hosts.
type Mapping struct {
	Hosts []string // that have the device
	Live  bool     // it is marked live-migration-capable
}

// Add takes one of the mapping's entries, such as "node=pve1,path=0000:01:00.0".
func (m *Mapping) Add(entry string) {
	if host := property(entry, "node"); host != "" {
		m.Hosts = append(m.Hosts, host)
	}
}
