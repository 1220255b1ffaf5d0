package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
)

// Severity is how much a finding matters.
type Severity string

// The severities, from the worst.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// Rank is higher for a worse severity, and 0 for none.
func (s Severity) Rank() int { return slices.Index([]Severity{Info, Warning, Critical}, s) + 1 }

// The checks that the views name.
const (
	SourceDown  = "source_down"
	LossUnknown = "loss_unknown"
	LossGuests  = "loss_guests"
)

// Finding is one thing that is wrong or at risk. Programs should go by Check
// and Subject: the wording can change.
type Finding struct {
	Severity Severity `json:"severity"`
	Check    string   `json:"check"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	Subject

	cause *outage.Cause // nil unless it words one
}

// Subject holds the labels that apply to a finding.
type Subject struct {
	PVECluster   string `json:"pve_cluster,omitempty"`
	PVEHost      string `json:"pve_host,omitempty"`
	VMID         int    `json:"vmid,omitempty"`
	Storage      string `json:"storage,omitempty"`
	KubeCluster  string `json:"kube_cluster,omitempty"`
	Node         string `json:"node,omitempty"`
	Namespace    string `json:"namespace,omitempty"`
	WorkloadKind string `json:"workload_kind,omitempty"`
	Workload     string `json:"workload,omitempty"`
}

func severityOf(weight outage.Weight) Severity {
	switch weight {
	case outage.Harm, outage.Doubt:
		return Critical
	case outage.Cost:
		return Warning
	}
	return Info
}
