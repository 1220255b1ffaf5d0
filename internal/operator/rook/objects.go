package rook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// Rook's names.
const (
	APIVersion = "ceph.rook.io/v1"

	osdApp         = "rook-ceph-osd" // also the name of the budget that Rook keeps at rest
	monitorApp     = "rook-ceph-mon"
	locationPrefix = "topology-location-"
)

// IsNodeDaemon reports whether a pod with these labels is one of the daemons for which Rook makes a Deployment each.
// What their loss costs follows from Ceph's rules.
func IsNodeDaemon(labels map[string]string) bool {
	return slices.Contains([]string{osdApp, monitorApp, "rook-ceph-crashcollector", "rook-ceph-exporter"}, labels["app"])
}

// Manages reports whether a budget is one of those that Rook swaps during a drain.
func Manages(b *kube.Budget) bool {
	return b.Name == osdApp && b.Selector.Required("app") == osdApp || isBlocking(b)
}

// ProtectsDaemons reports whether a budget is Rook's for its monitors or managers. It paces a drain as any other does,
// but in a loss it is Ceph's rules that count.
func ProtectsDaemons(b *kube.Budget) bool {
	return b.Name == "rook-ceph-mon-pdb" || b.Name == "rook-ceph-mgr-pdb"
}

// isBlocking reports whether a budget protects one failure domain while another is down.
func isBlocking(b *kube.Budget) bool {
	return strings.HasPrefix(b.Name, osdApp+"-") && b.Selector != nil &&
		slices.ContainsFunc(b.Selector.Requirements, func(r kube.Requirement) bool { return strings.HasPrefix(r.Key, locationPrefix) })
}

// ClusterObject is a CephCluster without its metadata.
type ClusterObject struct {
	Spec struct {
		Monitors struct {
			Count   int `json:"count"`
			Stretch struct {
				Zones []struct{} `json:"zones"`
			} `json:"stretchCluster"`
		} `json:"mon"`
	} `json:"spec"`
	Status struct {
		Ceph struct {
			Health  string              `json:"health"`
			Details map[string]struct{} `json:"details"`
		} `json:"ceph"`
	} `json:"status"`
}

// Record returns what is kept of the object.
func (o *ClusterObject) Record() *kube.RookCluster {
	checks := slices.Sorted(maps.Keys(o.Status.Ceph.Details))
	return &kube.RookCluster{
		Stretched: len(o.Spec.Monitors.Stretch.Zones) > 0, Monitors: o.Spec.Monitors.Count,
		// Rook notes its own failure to ask Ceph as a check named error.
		HealthKnown: o.Status.Ceph.Health != "" && !slices.Contains(checks, "error"),
		Checks:      checks,
	}
}

type poolSpec struct {
	Name          string `json:"name"`
	FailureDomain string `json:"failureDomain"`
	Root          string `json:"crushRoot"`
	Class         string `json:"deviceClass"`
	Replicated    struct {
		Size      int       `json:"size"`
		PerDomain int       `json:"replicasPerFailureDomain"`
		SubDomain string    `json:"subFailureDomain"`
		Hybrid    *struct{} `json:"hybridStorage"`
	} `json:"replicated"`
	ErasureCoded struct {
		Data   int `json:"dataChunks"`
		Coding int `json:"codingChunks"`
	} `json:"erasureCoded"`
	Parameters struct {
		MinSize string `json:"min_size"`
	} `json:"parameters"`
}

// record gives the pool Ceph's default min_size, unless its parameters set one.
func (s *poolSpec) record(name string) kube.RookPool {
	p := kube.RookPool{Name: name, FailureDomain: s.FailureDomain, Root: cmp.Or(s.Root, "default"), Class: s.Class}
	switch replicated, coded := s.Replicated, s.ErasureCoded; {
	case replicated.Hybrid != nil:
		return p
	case replicated.Size > 0:
		p.Size = replicated.Size
		p.MinSize = p.Size - p.Size/2
		if replicated.PerDomain > 1 {
			p.PerDomain, p.SubDomain = replicated.PerDomain, cmp.Or(replicated.SubDomain, defaultDomain)
		}
	case coded.Data > 0 && coded.Coding > 0:
		p.Size = coded.Data + coded.Coding
		p.MinSize = coded.Data + min(1, coded.Coding-1)
	}
	if minSize, err := strconv.Atoi(s.Parameters.MinSize); err == nil && minSize > 0 {
		p.MinSize = minSize
	}
	return p
}

// PoolObject is a CephBlockPool without its metadata.
type PoolObject struct {
	Spec poolSpec `json:"spec"`
}

// Record returns what is kept of the named object.
func (o *PoolObject) Record(name string) *kube.RookPools {
	return &kube.RookPools{o.Spec.record(cmp.Or(o.Spec.Name, name))}
}

// FilesystemObject is a CephFilesystem without its metadata.
type FilesystemObject struct {
	Spec struct {
		Metadata poolSpec   `json:"metadataPool"`
		Data     []poolSpec `json:"dataPools"`
	} `json:"spec"`
}

// Record returns what is kept of the named object.
func (o *FilesystemObject) Record(name string) *kube.RookPools {
	pools := kube.RookPools{o.Spec.Metadata.record(name + "-metadata")}
	for i, data := range o.Spec.Data {
		pools = append(pools, data.record(name+"-"+cmp.Or(data.Name, fmt.Sprint("data", i))))
	}
	return &pools
}

// ObjectStoreObject is a CephObjectStore without its metadata.
type ObjectStoreObject struct {
	Spec struct {
		Metadata poolSpec `json:"metadataPool"`
		Data     poolSpec `json:"dataPool"`
	} `json:"spec"`
}

// Record returns what is kept of the named object. A store on shared pools has none of its own.
func (o *ObjectStoreObject) Record(name string) *kube.RookPools {
	pools := kube.RookPools{o.Spec.Metadata.record(name + ".rgw.meta"), o.Spec.Data.record(name + ".rgw.buckets.data")}
	return new(slices.DeleteFunc(pools, func(p kube.RookPool) bool { return p.Size == 0 }))
}
