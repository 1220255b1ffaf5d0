package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Missing returns the findings that keep the stack from being whole, of whatever severity,
// and a finding for each gap that could hide one.
func Missing(model *outage.Model, options Options) []Finding {
	r := newRun(model, options)
	r.placed = r.Placement.ByNode()
	r.wholeOnly = true
	parts := []string{proxmox.PartStatus, kube.PartNodes}
	var hiddenBy []string // the collectors that are off, and whose checks would find something
	for _, c := range Table() {
		if !c.Whole {
			continue
		}
		r.check = &c
		parts = append(parts, c.Reads...)
		if c.Collector == "" || r.Enabled(c.Collector) {
			c.Run(r)
		} else if r.wouldFind(c) && !slices.Contains(hiddenBy, c.Collector) {
			hiddenBy = append(hiddenBy, c.Collector)
		}
	}
	r.check = &Check{ID: NotChecked, Severity: Critical}
	for _, collector := range hiddenBy {
		r.add(Subject{What: collector}, say("Something is missing that only the %s collector shows, and that is off.", collector), turnOn(collector))
	}
	r.addCauses(unreadParts(r.Snapshot, parts))
	return r.sorted()
}

// wouldFind reports whether a check would find something if every collector were on.
func (r *run) wouldFind(c Check) bool {
	trial := *r
	trial.findings = nil
	trial.Enabled = func(string) bool { return true }
	c.Run(&trial)
	return Count(trial.findings, Info) > 0
}

// unreadParts returns a gap for each of the parts that is not read, once.
func unreadParts(s *stack.Snapshot, parts []string) []outage.Cause {
	var gaps []outage.Cause
	down := map[Subject]bool{} // a source that is down altogether has only that gap
	add := func(c outage.PartUnread, mustExist bool) {
		if c.State == outage.PartRead || c.State == outage.PartAbsent && !mustExist || down[c.Source] {
			return
		}
		c.What = c.Part
		if c.Part == proxmox.PartStatus {
			c.What = outage.GapHosts
		}
		down[c.Source] = c.State == outage.PartDown && (c.Part == proxmox.PartStatus || c.Part == kube.PartNodes)
		gaps = append(gaps, c)
	}
	for i, part := range parts {
		if slices.Contains(parts[:i], part) {
			continue
		}
		if collector := s.Off[part]; collector != "" {
			add(outage.PartUnread{Part: part, State: outage.PartOff, Collector: collector}, true)
			continue
		}
		for _, source := range s.Proxmox {
			if hasCeph := source.Cluster != nil && source.Cluster.Ceph.Exists; part != proxmox.PartCeph || hasCeph {
				add(outage.ProxmoxPart(s, source, part), part == proxmox.PartCeph)
			}
		}
		for _, source := range s.Kubernetes {
			add(outage.KubernetesPart(s, source, part), part == kube.PartNodes || part == kube.PartPods)
		}
	}
	return gaps
}

// WholeReads returns the parts that an outcome rests on, and those that say whether the stack is whole.
func WholeReads() []string {
	parts := outage.Parts()
	for _, c := range Table() {
		if c.Whole {
			parts = append(parts, c.Reads...)
		}
	}
	return parts
}
