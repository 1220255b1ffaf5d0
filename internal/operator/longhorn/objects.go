package longhorn

import (
	"cmp"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

// Longhorn's names.
const (
	APIVersion = "longhorn.io/v1beta2"
	Driver     = "driver.longhorn.io"
	// ShareManagerKind owns the pod that serves a ReadWriteMany volume, and has the volume's name.
	ShareManagerKind = "ShareManager"

	drainPolicySetting = "node-drain-policy"
	componentLabel     = "longhorn.io/component"
	nodeLabel          = "longhorn.io/node"
	instanceManager    = "instance-manager"
)

// IsNodeDaemon reports whether a pod with these labels is an instance manager, which runs a node's engines and replicas.
func IsNodeDaemon(labels map[string]string) bool { return labels[componentLabel] == instanceManager }

// Manages reports whether a budget is the one that Longhorn keeps for an instance manager.
func Manages(b *kube.Budget) bool {
	return strings.HasPrefix(b.Name, instanceManager+"-") && b.Selector.Required(componentLabel) == instanceManager
}

// VolumeObject is a Volume without its metadata.
type VolumeObject struct {
	Spec struct {
		Replicas     int    `json:"numberOfReplicas"`
		DataLocality string `json:"dataLocality"`
		Node         string `json:"nodeID"`
	} `json:"spec"`
	Status struct {
		Robustness string `json:"robustness"`
		Node       string `json:"currentNodeID"`
		Kubernetes struct {
			Namespace    string `json:"namespace"`
			Claim        string `json:"pvcName"`
			ClaimDeleted string `json:"lastPVCRefAt"`
		} `json:"kubernetesStatus"`
	} `json:"status"`
}

// Record returns what is kept of the object.
func (o *VolumeObject) Record() *kube.LonghornVolume {
	v := &kube.LonghornVolume{
		AttachedTo: label.Shared(cmp.Or(o.Status.Node, o.Spec.Node)),
		Replicas:   o.Spec.Replicas,
		Degraded:   o.Status.Robustness == "degraded" || o.Status.Robustness == "faulted",
		Local:      o.Spec.DataLocality == "strict-local",
	}
	if k := o.Status.Kubernetes; k.ClaimDeleted == "" {
		v.Claim = kube.Key{Namespace: label.Shared(k.Namespace), Name: k.Claim}
	}
	return v
}

// ReplicaObject is a Replica without its metadata.
type ReplicaObject struct {
	Spec struct {
		Volume       string `json:"volumeName"`
		Node         string `json:"nodeID"`
		Active       *bool  `json:"active"`
		HealthyAt    string `json:"healthyAt"`
		FailedAt     string `json:"failedAt"`
		DesiredState string `json:"desireState"`
	} `json:"spec"`
	Status struct {
		State string `json:"currentState"`
	} `json:"status"`
}

// Record returns what is kept of the object.
func (o *ReplicaObject) Record(beingDeleted bool) *kube.LonghornReplica {
	r := &kube.LonghornReplica{
		Volume:  label.Shared(o.Spec.Volume),
		Node:    label.Shared(o.Spec.Node),
		Running: o.Spec.DesiredState == "running" || o.Status.State == "running",
	}
	switch {
	case o.Spec.FailedAt != "", beingDeleted:
		r.State = kube.ReplicaFailed
	// An inactive replica is a second process on the same data, during an upgrade or a migration.
	case o.Spec.HealthyAt != "" && (o.Spec.Active == nil || *o.Spec.Active):
		r.State = kube.ReplicaGood
	}
	return r
}

// SettingObject is a Setting without its metadata.
type SettingObject struct {
	Value string `json:"value"`
}

// Record returns the value of a setting that is used, and nil for any other.
func (o *SettingObject) Record(name string) *string {
	if name != drainPolicySetting {
		return nil
	}
	return new(o.Value)
}
