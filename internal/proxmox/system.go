package proxmox

import (
	"net/netip"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// The parts that tell of the health of hosts and guests. The files have only the certificates.
const (
	PartPackages     = "packages" // pending updates, and whether a reboot is required
	PartCertificates = "certificates"
	PartServices     = "services"
	PartClock        = "clock"
	PartZFS          = "zfs"
	PartThinPools    = "thin_pools"
	PartDisks        = "disks"
	PartAgent        = "agent"
)

// System is the health of a host. What is unknown is left empty.
type System struct {
	Packages
	Certificates []Certificate // by file
	Services     []Service     // by name
	ClockOffset  maybe.Float   // seconds ahead of the exporter's clock
	ZFSPools     []ZFSPool     // by name
	ThinPools    []ThinPool    // by name
	Disks        []Disk        // by device
}

// Packages is the state of the packages that `pveversion -v` lists.
type Packages struct {
	// RebootRequired says that NewestKernel, which is installed, is newer than RunningKernel.
	RebootRequired              maybe.Bool
	RunningKernel, NewestKernel string
	UpdatesPending              maybe.Float
}

// The certificates of a host. The custom one is served in place of its own, if it is there.
const (
	RootCertificate   = "pve-root-ca.pem"
	OwnCertificate    = "pve-ssl.pem"
	CustomCertificate = "pveproxy-ssl.pem"
)

// Certificate is the first certificate of a file.
type Certificate struct {
	File   string
	Expiry float64 // seconds since the epoch
}

// Service is a systemd unit that the host needs.
type Service struct {
	Name    string
	Running bool
}

// ZFSOnline is the state of a pool that has all its devices.
const ZFSOnline = "online"

// ZFSPool is an imported pool.
type ZFSPool struct {
	Name, State string // the state is in lower case
	// Counts of the pool's devices that have had errors, and of its damaged data blocks.
	DevicesWithErrors, DataErrors maybe.Float
	// AbnormalDevices are the disks that are not online, and the spares that are not available. It is nil if unknown.
	AbnormalDevices []ZFSDevice
}

// ZFSDevice is a disk of a pool.
type ZFSDevice struct {
	Name  string
	State string // as `zpool status` writes it, such as FAULTED or INUSE
}

// ThinPool is an LVM thin pool.
type ThinPool struct {
	Name          string // VG/LV
	MetadataRatio maybe.Float
}

// Disk is what SMART says of a physical disk.
type Disk struct {
	Device   string
	Healthy  maybe.Bool
	LifeLeft maybe.Float // 1 when new; below 0 past its rated endurance
}

// Agent is what a guest says of itself.
type Agent struct {
	Up          maybe.Bool
	Filesystems []Filesystem // by mount point
	Addresses   []netip.Addr // of the guest's interfaces; nil if unknown
}

// Filesystem is mounted in a VM. Sizes are in bytes.
type Filesystem struct {
	Mountpoint  string
	Total, Used float64
}

// applyHealth drops what the files still hold of a host that is gone.
func (f *Facts) applyHealth() {
	for i := range f.Hosts {
		if f.Hosts[i].State != Online {
			f.Hosts[i].System = System{}
		}
	}
}
