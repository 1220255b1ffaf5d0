package check

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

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
	NotChecked  = "not_checked"
)

// Finding is one thing that is wrong or at risk. Programs should go by Check
// and Subject: the wording can change.
type Finding struct {
	Severity Severity `json:"severity"`
	Check    string   `json:"check"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	Accepted bool     `json:"accepted,omitempty"` // it counts against no verdict or exit status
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
	Pod          string `json:"pod,omitempty"`
	Budget       string `json:"budget,omitempty"`
	What         string `json:"what,omitempty"`
}

// labels yields every label by its name in JSON. One that does not apply is empty.
func (s Subject) labels(yield func(name, value string) bool) {
	for field, value := range reflect.ValueOf(s).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		text := ""
		if !value.IsZero() {
			text = fmt.Sprint(value)
		}
		if !yield(name, text) {
			return
		}
	}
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
