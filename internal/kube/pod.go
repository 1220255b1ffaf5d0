package kube

import (
	"time"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/game"
)

// Pod is what is kept of a pod that holds resources or waits for a node.
type Pod struct {
	Namespace, Name string
	Node            string                  // empty until it is scheduled
	Workload        unique.Handle[Workload] // the zero handle if it is no replica of one
	*Demand

	// These are kept only for a simulation.
	Labels      Labels
	Constraints *Constraints
	Volumes     *Volumes // nil without any

	DeletionDeadline *time.Time // when its grace period ends or ended; nil unless it is terminating
	GraceSeconds     int32      // how long it may take to stop once it is evicted
	Slot             int32      // only for the store: its index in the list for its node

	Controller  Controller
	Ready       bool
	Starting    bool // its phase is Pending
	Terminating bool
	Game        game.ID // the system whose server it runs, if any

	HasFinalizers  bool // it is not deleted until their owners remove them
	SkippedByDrain bool // kubectl drain leaves it alone: it is a static pod, or a pod of an apps/v1 DaemonSet
	// TemplateUnseen says that the pod has no managedFields, which would show whether its template names its node.
	TemplateUnseen bool
}

// Controller says how a pod is replaced.
type Controller uint8

// The kinds of controller.
const (
	NoController Controller = iota
	DaemonSet               // never on another node; so too a static pod
	ReplicaSet              // as soon as it is terminating
	StatefulSet             // under the same name, so only once it is gone
	Job                     // perhaps, by a policy that the pod does not show
	OtherController
	FixedNode // on the node that its template names
)

// Pinned reports whether it is a DaemonSet or static pod, which never moves.
func (p *Pod) Pinned() bool { return p.Controller == DaemonSet }

// Key returns the pod's namespace and name.
func (p *Pod) Key() Key { return Key{p.Namespace, p.Name} }

// Claims returns the names of the pod's claims.
func (p *Pod) Claims() []string {
	if p.Volumes == nil {
		return nil
	}
	return p.Volumes.Claims
}

// Demand is what a pod asks for. Replicas share one.
type Demand struct {
	Requests, Limits Resources
	// SpecRequests are what a new pod of the same spec asks. They differ during a resize.
	SpecRequests Resources
	// Whether some container can use any amount.
	NoCPULimit, NoMemoryLimit bool
}

// Workload is the pods of one controller, of any kind but DaemonSet, Job or Node.
type Workload struct{ Namespace, Kind, Name string }

// IsReplica reports whether the pod serves a workload.
func (p *Pod) IsReplica() bool { return p.Workload != unique.Handle[Workload]{} && !p.Terminating }
