package proxmox

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
)

// PartCeph is the Ceph of the hosts. The files tell only whether there is one.
const PartCeph = "ceph"

// Ceph is the Ceph that runs on the hosts. Proxmox shows nothing of an external one.
type Ceph struct {
	// Exists is also true if the reader could not tell.
	Exists bool
	Status *CephStatus // nil if unknown
	Layout *CephLayout // nil if unknown; else as of Status
	// LayoutFailure says why there is a Status and no Layout.
	LayoutFailure *health.Error
}

// Flags returns the flags that are set for the whole cluster, sorted.
func (c Ceph) Flags() []string {
	var flags []string
	if c.Status != nil {
		flags = append(flags, c.Status.Flags...)
	}
	if c.Layout != nil {
		flags = append(flags, c.Layout.Flags...)
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}

// CephFlagEffect is what a flag of the OSD map does, as far as it bears on a host that goes down.
type CephFlagEffect uint8

// The effects of a flag.
const (
	FlagUnknown       CephFlagEffect = iota
	FlagHarmless                     // such as noout and noscrub
	FlagStopsIO                      // clients hang now
	FlagHidesDownOSDs                // an OSD that stops is never marked down, so clients wait for it
	FlagKeepsOSDsDown                // an OSD that starts again does not rejoin
	FlagStopsRecovery                // placement groups do not become clean again
)

// EffectOfCephFlag knows the flags of Ceph 16 to 19.
func EffectOfCephFlag(flag string) CephFlagEffect {
	switch flag {
	case "pause", "pauserd", "pausewr", "full":
		return FlagStopsIO
	case "nodown":
		return FlagHidesDownOSDs
	case "noup":
		return FlagKeepsOSDsDown
	case "norecover", "nobackfill", "noin":
		return FlagStopsRecovery
	case "noout", "norebalance", "noscrub", "nodeep-scrub", "notieragent", "nosnaptrim", "noautoscale", "nearfull":
		return FlagHarmless
	}
	if IsCephFeature(flag) {
		return FlagHarmless
	}
	return FlagUnknown
}

// IsCephFeature reports whether a flag is one that Ceph sets by itself, for good, to mark a feature.
func IsCephFeature(flag string) bool {
	return slices.Contains([]string{"sortbitwise", "recovery_deletes", "purged_snapdirs", "pglog_hardlimit"}, flag) || strings.HasPrefix(flag, "require_")
}

// PausedBy returns the flags that stop the cluster's I/O now.
func (c Ceph) PausedBy() []string {
	return slices.DeleteFunc(c.Flags(), func(flag string) bool { return EffectOfCephFlag(flag) != FlagStopsIO })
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
	// Flags are those that the health checks name for the whole cluster.
	Flags []string
	// The flags that are set for one OSD or CRUSH bucket, and for one device class, by its name.
	ItemFlags, ClassFlags map[string][]string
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
	Flags           []string // for the whole cluster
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
