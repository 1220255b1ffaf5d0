package kube

// Claim is a PersistentVolumeClaim.
type Claim struct {
	Volume string // empty unless it is bound and not being deleted
	OnePod bool   // ReadWriteOncePod
}

// Volume is a PersistentVolume.
type Volume struct {
	NodeAffinity []NodeTerm    // nil for no constraint
	Zones        []Requirement // from its zone and region labels
	Driver       string        // empty unless it is a CSI volume
	OneNode      bool          // it is one, and has no access mode for many nodes

	Claim   Key // zero unless it is bound
	Backing Backing
}

// Backing is what holds a volume's data.
type Backing struct {
	Kind    BackingKind
	Name    string      // see Kind
	Servers []string    // the addresses of a Server, as the volume spells them
	Ceph    *CephVolume // nil unless Kind is Ceph
}

// BackingKind is a kind of Backing.
type BackingKind uint8

// The kinds of backing.
const (
	UnknownDriver    BackingKind = iota // Name is the driver's
	NodeDisk                            // a disk of the node that the volume is pinned to
	HostPath                            // the folder Name on whichever node the pod runs
	LonghornReplicas                    // those of the Longhorn volume Name
	Ceph                                // Rook's or another; Name is the driver's
	ProxmoxStorage                      // the storage Name, through proxmox-csi
	Server                              // an NFS, SMB or iSCSI server
)

// CephVolume says where in a Ceph a volume lies.
type CephVolume struct {
	ClusterID  string // for Rook, as a rule its namespace
	Pools      []string
	Filesystem string // empty for a block device
}

// Service is what ties a storage server's address to the pods behind it.
type Service struct {
	Addresses []string
	Selector  Labels // empty if its endpoints are set by hand
}

// CSINode is how many volumes each driver can attach to a node. A driver that it lacks has no limit.
type CSINode struct{ Limits map[string]int }

// HostnameLabel is the label by which a pod or a volume is pinned to a node.
const HostnameLabel = "kubernetes.io/hostname"

// The labels of a node's or a volume's zone and region, and their older names.
const (
	ZoneLabel       = "topology.kubernetes.io/zone"
	RegionLabel     = "topology.kubernetes.io/region"
	BetaZoneLabel   = "failure-domain.beta.kubernetes.io/zone"
	BetaRegionLabel = "failure-domain.beta.kubernetes.io/region"
)

// ZoneLabels returns those four.
func ZoneLabels() []string { return []string{ZoneLabel, RegionLabel, BetaZoneLabel, BetaRegionLabel} }
