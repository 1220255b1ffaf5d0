package kube

// The parts that hold the objects of storage operators. They are optional, and are needed only where those operators run.
const (
	PartLonghornVolumes  = "longhorn_volumes"
	PartLonghornReplicas = "longhorn_replicas"
	PartLonghornSettings = "longhorn_settings"
	PartRookClusters     = "rook_clusters"
	PartRookPools        = "rook_pools"
	PartRookFilesystems  = "rook_filesystems"
	PartRookObjectStores = "rook_object_stores"
)

// Operator is a controller that changes its PodDisruptionBudgets when it sees a drain.
type Operator string

// The operators that are understood.
const (
	Longhorn      Operator = "Longhorn"
	Rook          Operator = "Rook"
	CloudNativePG Operator = "CloudNativePG"
)

// Operators holds what is kept of the operators' objects. A part that is not known is nil.
type Operators struct {
	LonghornVolumes  map[Key]*LonghornVolume
	LonghornReplicas map[Key]*LonghornReplica
	LonghornSettings map[Key]*string // only those that are used

	RookClusters                                 map[Key]*RookCluster
	RookPools, RookFilesystems, RookObjectStores map[Key]*RookPools
}

// LonghornVolume is a volumes.longhorn.io.
type LonghornVolume struct {
	Claim      Key    // zero if it has none
	AttachedTo string // a node; empty while it is detached
	Replicas   int    // how many it should have
	Degraded   bool   // it has fewer good replicas than that
	Local      bool   // it is strict-local: its one replica is meant to stay with its pod's node
}

// LonghornReplica is a replicas.longhorn.io.
type LonghornReplica struct {
	Volume  string // in the replica's namespace
	Node    string // empty until it is scheduled
	State   ReplicaState
	Running bool
}

// ReplicaState says whether a replica holds its volume's data.
type ReplicaState uint8

// The states of a replica.
const (
	ReplicaEmpty ReplicaState = iota // it has never been started, or is being rebuilt
	ReplicaGood
	ReplicaFailed // or it is being deleted
)

// RookCluster is a CephCluster.
type RookCluster struct {
	Stretched bool // its pools follow a rule that their objects do not show
	Monitors  int  // how many it should have; 0 if it does not say

	HealthKnown bool
	Checks      []string // the names of Ceph's health checks that are raised, sorted
}

// RookPools are the pools of one CephBlockPool, CephFilesystem or CephObjectStore.
type RookPools []RookPool

// RookPool is a replicated or erasure-coded pool.
type RookPool struct {
	Name          string // as Ceph knows it
	Size, MinSize int    // 0 if the pool's rule is not understood
	Root, Class   string // Class is empty for any

	FailureDomain string // empty for the default, host
	// PerDomain copies lie in each failure domain, each in another SubDomain. It is 0 for the usual one copy.
	PerDomain int
	SubDomain string
}
