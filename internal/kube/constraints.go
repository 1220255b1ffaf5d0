package kube

// Constraints are what a pod requires of its node, besides resources and volumes.
// Preferences are not kept. Replicas share one.
type Constraints struct {
	NodeSelector Selector
	NodeAffinity []NodeTerm // any one will do; nil for no constraint
	Tolerations  []Toleration

	Affinity, AntiAffinity []PodTerm
	Spread                 []Spread
	Ports                  []HostPort

	Priority      int32
	NeverPreempts bool
	Gated         bool
	// Unmodelled is true if the pod has a scheduler of its own, resource claims,
	// or anything else that decides its node and is not kept here.
	Unmodelled bool
}

// NodeTerm is one term of a node selector. An empty one matches no node.
type NodeTerm struct {
	Labels Selector
	Names  []Requirement // on the node's name
}

// Toleration is a pod's toleration.
type Toleration struct {
	Key, Value, Effect string // an empty key or effect stands for any
	AnyValue           bool
	Timed              bool // it has tolerationSeconds
}

// PodTerm is one term of pod affinity or anti-affinity.
type PodTerm struct {
	TopologyKey       string
	Selector          *Selector
	Namespaces        []string
	NamespaceSelector *Selector
}

// Spread is a topology spread constraint.
type Spread struct {
	TopologyKey                 string
	Selector                    *Selector
	MatchLabelKeys              []string
	MaxSkew, MinDomains         int
	IgnoreAffinity, HonorTaints bool
}

// HostPort is a port that a pod takes on its node.
type HostPort struct {
	IP, Protocol string // an empty IP is every address
	Port         int32
}

// Volumes are the volumes of a pod that bear on its eviction or its placement.
type Volumes struct {
	Claims   []string
	Inline   []Backing // those that the pod declares itself, and that hold data
	EmptyDir bool
	// Unmodelled is true if a replacement gets a new claim, or the pod has a disk inline.
	Unmodelled bool
}
