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
}

// CSINode is how many volumes each driver can attach to a node. A driver that it lacks has no limit.
type CSINode struct{ Limits map[string]int }

// The labels of a node's or a volume's zone and region, and their older names.
const (
	ZoneLabel       = "topology.kubernetes.io/zone"
	RegionLabel     = "topology.kubernetes.io/region"
	BetaZoneLabel   = "failure-domain.beta.kubernetes.io/zone"
	BetaRegionLabel = "failure-domain.beta.kubernetes.io/region"
)

// ZoneLabels returns those four.
func ZoneLabels() []string { return []string{ZoneLabel, RegionLabel, BetaZoneLabel, BetaRegionLabel} }
