package kube

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// NodeRecord is what is kept of a Node object.
type NodeRecord struct {
	Name, UID     string
	Created       time.Time
	ProviderID    string
	InstanceID    string // the VMID that the Proxmox cloud controller notes
	Zone          string
	PodCIDR       string
	Unschedulable bool
	System        corev1.NodeSystemInfo

	Capacity, Allocatable Resources
	Roles                 []string // sorted
	Conditions            []Condition
	Taints                []Taint
	Addresses             []Address

	ImageCount int // the kubelet lists at most 50
	ImageBytes float64
	Images     []Image // kept only for node detail
}

// Condition is a node condition.
type Condition struct {
	Type            string
	Status          string // true, false or unknown
	Since           time.Time
	Reason, Message string // kept only for node detail
}

// Taint is a node taint.
type Taint struct{ Key, Value, Effect string }

// Address is a node address.
type Address struct{ Type, Address string }

// Image is a container image on a node.
type Image struct {
	Name  string
	Bytes int64
}

// Ready reports whether the Ready condition is true.
func (n *NodeRecord) Ready() bool {
	return slices.ContainsFunc(n.Conditions, func(c Condition) bool { return c.Type == "Ready" && c.Status == "true" })
}

// InternalIP returns the node's first internal address, or "".
func (n *NodeRecord) InternalIP() string {
	for _, a := range n.Addresses {
		if a.Type == string(corev1.NodeInternalIP) {
			return a.Address
		}
	}
	return ""
}

func newNodeRecord(node *corev1.Node, detail bool) *NodeRecord {
	n := &NodeRecord{
		Name: node.Name, UID: string(node.UID), Created: node.CreationTimestamp.Time,
		ProviderID: node.Spec.ProviderID, InstanceID: node.Annotations["proxmox.sinextra.dev/instance-id"],
		Zone: node.Labels[corev1.LabelTopologyZone], PodCIDR: node.Spec.PodCIDR,
		Unschedulable: node.Spec.Unschedulable, System: node.Status.NodeInfo,
		Capacity: newResources(node.Status.Capacity), Allocatable: newResources(node.Status.Allocatable),
		Roles: roles(node.Labels), ImageCount: len(node.Status.Images),
	}
	for _, c := range node.Status.Conditions {
		condition := Condition{Type: shared(string(c.Type)), Status: conditionStatus(c.Status), Since: c.LastTransitionTime.Time}
		if detail {
			condition.Reason, condition.Message = shared(c.Reason), shared(c.Message)
		}
		n.Conditions = append(n.Conditions, condition)
	}
	for _, t := range node.Spec.Taints {
		n.Taints = append(n.Taints, Taint{t.Key, t.Value, string(t.Effect)})
	}
	for _, a := range node.Status.Addresses {
		n.Addresses = append(n.Addresses, Address{string(a.Type), a.Address})
	}
	// A repeat would be a duplicate series, and fail the whole scrape.
	n.Conditions = distinct(n.Conditions, func(c Condition) string { return c.Type })
	n.Taints = distinct(n.Taints, func(t Taint) Taint { return t })
	n.Addresses = distinct(n.Addresses, func(a Address) Address { return a })

	for _, image := range node.Status.Images {
		n.ImageBytes += float64(image.SizeBytes)
		if detail && len(image.Names) > 0 {
			// The shortest name is the tag rather than the digest.
			name := slices.MinFunc(image.Names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
			n.Images = append(n.Images, Image{Name: shared(name), Bytes: image.SizeBytes})
		}
	}
	return n
}

func conditionStatus(status corev1.ConditionStatus) string {
	switch status {
	case corev1.ConditionTrue:
		return "true"
	case corev1.ConditionFalse:
		return "false"
	default:
		return "unknown"
	}
}

func roles(labels map[string]string) []string {
	var roles []string
	for key, value := range labels {
		if role, ok := strings.CutPrefix(key, "node-role.kubernetes.io/"); ok && role != "" {
			roles = append(roles, role)
		} else if key == "kubernetes.io/role" && value != "" {
			roles = append(roles, value)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// distinct keeps the first item of each key.
func distinct[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[key(item)]
		seen[key(item)] = true
		return repeat
	})
}
