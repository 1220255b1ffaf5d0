package kube

import (
	"slices"
	"time"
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
	System        System

	ExternalDatastore bool // it is a k3s or RKE2 server that was started with a datastore endpoint
	MicroK8sMember    bool // it is in MicroK8s's control plane, which has no role label

	Capacity, Allocatable Resources
	Labels                Labels // kept only for a simulation
	ExportedLabels        Labels
	Roles                 []string // sorted
	Conditions            []Condition
	Taints                []Taint
	Addresses             []Address

	ImageCount int // the kubelet lists at most 50
	ImageBytes float64
	Images     []Image // kept only for node detail

	// These are kept only for node detail. Annotations that are very long, or may hold a secret, are left out.
	DetailLabels, Annotations Labels
}

// System is what the kubelet says of its machine.
type System struct {
	KubeletVersion, ContainerRuntimeVersion, KernelVersion string
	OSImage, OperatingSystem, Architecture                 string
	SystemUUID, MachineID, BootID                          string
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
		if a.Type == "InternalIP" {
			return a.Address
		}
	}
	return ""
}
