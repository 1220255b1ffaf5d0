// Package kruise knows OpenKruiseGame's objects and states.
package kruise

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// The operator's names.
const (
	APIVersion = "game.kruise.io/v1alpha1"
	SetKind    = "GameServerSet"
	SetLabel   = "game.kruise.io/owner-gss" // on a server and on its pod
)

// Server is what is kept of an OpenKruiseGame GameServer.
type Server struct {
	Namespace, Name, Set             string
	Node                             string // its pod's; empty without one
	State, OpsState, NetworkState    string
	DeletionPriority, UpdatePriority maybe.Float
	StateChanged                     time.Time // when we saw it; zero if that was before the first list

	uid     string
	created time.Time
	awaited awaited
}

// Replicas are a set's counts. Those that its status lacks are unknown.
type Replicas struct {
	Desired, Current, Ready, Available, Updated maybe.Float
	Maintaining, WaitToBeDeleted, PreDelete     maybe.Float
}

// States returns the states that the operator defines.
func States() []string {
	return []string{"Crash", "Creating", "Deleting", "NotReady", "PreDelete", "PreUpdate", "Ready", "Unknown", "Updating"}
}

// OpsStates returns the ops states that the operator defines.
func OpsStates() []string {
	return []string{"Allocated", "Kill", "Maintaining", "None", "WaitToBeDeleted"}
}

func networkStates() []string { return []string{"NotReady", "Ready", "Waiting"} }

// ServerObject is a GameServer without its metadata. Upstream's own types
// would pull in controller-runtime and an old client-go.
type ServerObject struct {
	Spec struct {
		OpsState string `json:"opsState"`
	} `json:"spec"`
	Status struct {
		CurrentState  string `json:"currentState"`
		NetworkStatus struct {
			CurrentNetworkState string `json:"currentNetworkState"`
		} `json:"networkStatus"`
		DeletionPriority json.RawMessage `json:"deletionPriority"`
		UpdatePriority   json.RawMessage `json:"updatePriority"`
	} `json:"status"`
}

// Record returns what is kept of the object.
func (o *ServerObject) Record(namespace, name, uid string, created time.Time, labels map[string]string) *Server {
	return &Server{
		Namespace: label.Shared(namespace), Name: name, Set: label.Shared(labels[SetLabel]), uid: uid, created: created,
		State:            label.Text(cmp.Or(o.Status.CurrentState, "Unknown")),
		OpsState:         label.Text(cmp.Or(o.Spec.OpsState, "None")),
		NetworkState:     label.Text(o.Status.NetworkStatus.CurrentNetworkState),
		DeletionPriority: priority(o.Status.DeletionPriority),
		UpdatePriority:   priority(o.Status.UpdatePriority),
	}
}

// priority reads an integer that may be in a string. Absent or empty is 0.
func priority(raw json.RawMessage) maybe.Float {
	text := strings.Trim(string(raw), `"`)
	if text == "" || string(raw) == "null" {
		return maybe.Of(0)
	}
	value, err := strconv.ParseInt(text, 10, 64)
	return maybe.Of(float64(value)).If(err == nil)
}

// SetObject is a GameServerSet without its metadata.
type SetObject struct {
	Spec struct {
		Replicas *int32 `json:"replicas"`
	} `json:"spec"`
	Status struct {
		Current         *int32 `json:"currentReplicas"`
		Ready           *int32 `json:"readyReplicas"`
		Available       *int32 `json:"availableReplicas"`
		Updated         *int32 `json:"updatedReplicas"`
		Maintaining     *int32 `json:"maintainingReplicas"`
		WaitToBeDeleted *int32 `json:"waitToBeDeletedReplicas"`
		PreDelete       *int32 `json:"preDeleteReplicas"`
	} `json:"status"`
}

// SetRecord is what is kept of a SetObject.
type SetRecord struct {
	key      key
	replicas Replicas
}

// Record returns what is kept of the object.
func (o *SetObject) Record(namespace, name string) *SetRecord {
	s := &o.Status
	return &SetRecord{key{namespace, name}, Replicas{
		Desired: game.Count(o.Spec.Replicas), Current: game.Count(s.Current), Ready: game.Count(s.Ready), Available: game.Count(s.Available), Updated: game.Count(s.Updated),
		Maintaining: game.Count(s.Maintaining), WaitToBeDeleted: game.Count(s.WaitToBeDeleted), PreDelete: game.Count(s.PreDelete),
	}}
}
