package proxmox

import "strings"

// PartCeph is the Ceph of the hosts. The files tell only whether there is one.
const PartCeph = "ceph"

// Ceph is the Ceph that runs on the hosts. Proxmox shows nothing of an external one.
type Ceph struct {
	// Exists is also true if the reader could not tell.
	Exists bool
	Status *CephStatus // nil if unknown
	Layout *CephLayout // nil if unknown; else as of Status
}

// IsCephStorage reports whether a kind of storage is on Ceph, the hosts' own or not.
func IsCephStorage(kind string) bool { return kind == "rbd" || kind == "cephfs" }

// Ceph's health, and the severities of its checks.
const (
	CephOK    = "ok"
	CephWarn  = "warn"
	CephError = "error"
)

// CephStatus is what `ceph status` shows.
type CephStatus struct {
	Health string
	Checks []CephCheck // by name
	Groups []CephGroups
	// ManagerUp says that Groups is current. Without a manager it is the last report.
	ManagerUp bool
	// The OSDs and CRUSH buckets, and the device classes, that have noout set for them alone.
	NoOutItems, NoOutClasses []string
}

// CountGroups returns how many placement groups are clean, only active, and neither.
func (s *CephStatus) CountGroups() (clean, unclean, inactive int) {
	for _, g := range s.Groups {
		switch {
		case g.Clean():
			clean += g.Count
		case g.Active():
			unclean += g.Count
		default:
			inactive += g.Count
		}
	}
	return clean, unclean, inactive
}

// CephCheck is a health check that is raised.
type CephCheck struct {
	Name, Severity, Message string
	Muted                   bool
}

// CephGroups are the placement groups in one state.
type CephGroups struct {
	State string // such as active+clean
	Count int
}

// Active reports whether the groups serve I/O.
func (g CephGroups) Active() bool { return g.has("active") && !g.has("stale") }

// Clean reports whether the groups have all their copies, whole and where their
// rule puts them. Ceph also says "clean" of groups that do not.
func (g CephGroups) Clean() bool {
	return g.Active() && g.has("clean") && !g.has("remapped") && !g.has("inconsistent") && !g.has("undersized") && !g.has("degraded")
}

func (g CephGroups) has(state string) bool { return strings.Contains("+"+g.State+"+", "+"+state+"+") }

// CephLayout says where Ceph's daemons run, and how it spreads its data over them.
// The Host of a daemon is empty if that is no member of the cluster.
type CephLayout struct {
	OSDs            []*OSD // by ID
	Monitors        []CephMonitor
	MetadataServers []CephMetadataServer // those that run
	Pools           []CephPool
	Roots           []*CrushItem
	NoOut           bool // for the whole cluster
}

// OSD is a daemon that stores data.
type OSD struct {
	ID          int
	Host, Class string
	Up          bool
	// Weighted says that CRUSH gives it data: it is in, and has a weight.
	Weighted bool
}

// CephMonitor is a member of the monitor map.
type CephMonitor struct {
	Name, Host string
	InQuorum   bool
}

// CephMetadataServer is a daemon of CephFS.
type CephMetadataServer struct {
	Name, Host string
	Standby    bool
	// Serves is the file system and rank that it holds, or that it stands by for.
	// It is empty for a standby that can take any.
	Serves string
}

// CephPool is a replicated or erasure-coded pool.
type CephPool struct {
	Name          string
	Size, MinSize int
	// Rule has a selection for each "step take". It is nil if the rule is not understood.
	Rule []CrushSelection
}

// CrushItem is a bucket of the CRUSH tree, or an OSD.
type CrushItem struct {
	Name, Type string
	Children   []*CrushItem
	OSD        *OSD // nil for a bucket
}

// CrushSelection is the steps of a rule from "take" to "emit".
type CrushSelection struct {
	Root, Class string // Class is empty for any
	Steps       []CrushStep
}

// CrushStep picks different items of one type, below each item of the step before.
// Each item of the last step gets one copy.
type CrushStep struct {
	Count int // 0 or less is added to the pool's size
	Type  string
}
