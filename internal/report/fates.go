package report

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
)

// Fates are what becomes of the pods and guests of some hosts. A list is nil if it is not known.
type Fates struct {
	Pods   []PodFate   `json:"pods"`
	Guests []GuestFate `json:"guests"`
}

// GuestFate is what becomes of one guest.
type GuestFate struct {
	PVECluster string   `json:"pve_cluster"`
	VMID       int      `json:"vmid"`
	Name       Word     `json:"name"`
	Fate       string   `json:"fate"`
	Target     Word     `json:"target_host"`
	Targets    []string `json:"possible_hosts,omitempty"` // where HA chooses by measured load
	Reason     Word     `json:"reason"`
}

// PodFate is what becomes of one pod.
type PodFate struct {
	KubeCluster  string `json:"kube_cluster"`
	Namespace    string `json:"namespace"`
	Pod          Word   `json:"pod"` // empty where pod names are not shown
	Node         string `json:"node"`
	WorkloadKind Word   `json:"workload_kind"`
	Workload     Word   `json:"workload"`
	Fate         string `json:"fate"`
	Reason       Word   `json:"reason"`
}

func newFates(o *outage.Outcome, options check.Options) Fates {
	var f Fates
	for _, p := range o.Proxmox {
		if f.Guests == nil {
			f.Guests = []GuestFate{}
		}
		f.Guests = slices.Grow(f.Guests, len(p.Guests.Results))
		for _, r := range p.Guests.Results {
			guest := GuestFate{PVECluster: p.Source.Name, VMID: r.Guest.VMID, Fate: string(r.Fate), Target: Word(r.Target), Targets: r.Targets, Reason: Word(r.Reason)}
			if options.Enabled("guest") {
				guest.Name = Word(r.Guest.Name)
			}
			f.Guests = append(f.Guests, guest)
		}
	}
	for _, k := range o.Kubernetes {
		if k.PodsKnown && f.Pods == nil {
			f.Pods = []PodFate{}
		}
		fates := k.Lost
		if o.Mode == outage.Maintenance {
			fates = k.Drained
		}
		for _, r := range fates {
			owner := outage.Owner(r.Pod)
			pod := PodFate{
				KubeCluster: k.Cluster.Source.Name, Namespace: r.Pod.Namespace, Node: r.Pod.Node,
				WorkloadKind: Word(owner.Kind), Workload: Word(owner.Name), Fate: string(r.Fate), Reason: Word(r.Reason),
			}
			if options.PodNames {
				pod.Pod = Word(r.Pod.Name)
			}
			f.Pods = append(f.Pods, pod)
		}
	}
	return f
}
