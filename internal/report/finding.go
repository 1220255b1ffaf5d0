package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Severity is how much a finding matters.
type Severity string

// The severities, from the worst.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// rank is higher for a worse severity, and 0 for none.
func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Critical}, s) + 1 }

// The checks that more than one place names.
const (
	checkSourceDown   = "source_down"
	checkLossUnknown  = "loss_unknown"
	checkLossWorkload = "loss_workload"
	checkLossGuests   = "loss_guests"
)

// Finding is one thing that is wrong or at risk. Programs should go by Check
// and Subject: the wording can change.
type Finding struct {
	Severity Severity `json:"severity"`
	Check    string   `json:"check"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	Subject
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

// Count returns the number of findings that are at least as bad as least.
func (r *Report) Count(least Severity) int {
	n := 0
	for i := range r.Findings {
		if r.Findings[i].Severity.rank() >= least.rank() {
			n++
		}
	}
	return n
}

func (b *builder) add(severity Severity, check string, subject Subject, message, fix string) {
	b.findings = append(b.findings, Finding{Severity: severity, Check: check, Subject: subject, Message: message, Fix: fix})
}

// sortFindings puts the worst first, and keeps those of one check together, in
// the order in which the checks first found something.
func sortFindings(findings []Finding) {
	order := map[string]int{}
	for i := range findings {
		if _, seen := order[findings[i].Check]; !seen {
			order[findings[i].Check] = len(order)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.rank()-a.Severity.rank(), order[a.Check]-order[b.Check])
	})
}

// hostName adds the cluster's name where there are several, as --host takes it.
func (b *builder) hostName(source *proxmox.Snapshot, host string) string {
	if len(b.Proxmox) > 1 {
		return source.Name + "/" + host
	}
	return host
}

func (b *builder) guestName(g *proxmox.Guest) string {
	guest := b.guest(g)
	if guest.Name == "" {
		return guest.Label()
	}
	return fmt.Sprintf("%s (%s)", guest.Label(), guest.Name)
}

// Label returns the guest's kind and VMID, as the Proxmox UI writes them.
func (g *Guest) Label() string {
	kind := "guest"
	switch g.Kind {
	case proxmox.QEMU:
		kind = "VM"
	case proxmox.LXC:
		kind = "CT"
	}
	return fmt.Sprintf("%s %d", kind, g.VMID)
}

// of says which Kubernetes cluster a thing belongs to, where there are several.
func (b *builder) of(source *kube.Snapshot, thing string) string {
	if len(b.Kubernetes) > 1 {
		return thing + " of " + source.Name
	}
	return thing
}
