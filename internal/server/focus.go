package server

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// focusOn cuts a report down to what concerns a Proxmox cluster, a workload or a Kubernetes cluster.
func focusOn(r *report.Report, on stack.Subject) {
	r.Findings = findingsAbout(r.Findings, on)
	if on.PVECluster != "" {
		r.PVEClusters = slices.DeleteFunc(r.PVEClusters, func(c report.PVECluster) bool { return c.Name != on.PVECluster })
		for i := range r.KubeClusters {
			c := &r.KubeClusters[i]
			c.Nodes = slices.DeleteFunc(c.Nodes, func(n report.Node) bool { return n.Placement == nil })
		}
		r.Narrowed = true
	} else {
		r.PVEClusters = nil
		r.KubeClusters = slices.DeleteFunc(r.KubeClusters, func(c report.KubeCluster) bool { return c.Name != on.KubeCluster })
		r.AllNodes = true
	}
}

// findingsAbout deletes the findings that do not concern the subject. A source that is down can concern any.
func findingsAbout(findings []check.Finding, subject stack.Subject) []check.Finding {
	return slices.DeleteFunc(findings, func(f check.Finding) bool { return f.Check != check.SourceDown && !concerns(f.Subject, subject) })
}

func concerns(finding, focus stack.Subject) bool {
	switch {
	case focus.PVEHost != "":
		return finding.PVECluster == focus.PVECluster && (finding.PVEHost == "" || finding.PVEHost == focus.PVEHost)
	case focus.PVECluster != "":
		return finding.PVECluster == focus.PVECluster
	case focus.Workload != "" && (finding.Namespace != focus.Namespace || finding.Workload != focus.Workload):
		return false
	}
	return finding.KubeCluster == focus.KubeCluster
}
