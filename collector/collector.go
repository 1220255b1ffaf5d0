// Package collector turns snapshots into metrics. It does no I/O.
//
// It is not a supported Go API: only the metrics that it writes are stable.
package collector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// input is what one scrape is made from.
type input struct {
	*stack.Snapshot
	summary *outage.Summary // the simulated answers; nil if there are none
}

// fill writes one collector's samples.
type fill func(*expo.Writer, input)

type collector struct {
	name, help               string
	proxmox, kubernetes, pbs []string // the parts that it needs
	off                      bool     // unless it is asked for
	declare                  func(*expo.Catalog) fill
}

func table() []collector {
	return slices.Concat(proxmoxCollectors(), healthCollectors(), kubeCollectors(), gameCollectors(), []collector{placementCollector()})
}

func proxmoxCollectors() []collector {
	return []collector{
		{
			name: "host", help: "Proxmox hosts and the cluster", declare: hostMetrics,
			proxmox: []string{
				proxmox.PartStatus, proxmox.PartHA, proxmox.PartQuorum, proxmox.PartQDevice, proxmox.PartMetrics,
				proxmox.PartHostPressure, proxmox.PartSubscription, proxmox.PartVersion,
			},
		},
		{
			name: "guest", help: "VMs and containers", declare: guestMetrics,
			proxmox: []string{proxmox.PartStatus, proxmox.PartPools, proxmox.PartConfig, proxmox.PartHA, proxmox.PartSnapshots, proxmox.PartGuestPressure},
		},
		{name: "storage", help: "Proxmox storages", declare: storageMetrics, proxmox: []string{proxmox.PartStatus, proxmox.PartStorage}},
		haCollector(),
		backupCollector(),
		backupFilesCollector(),
		pbsCollector(),
		{name: "replication", help: "storage replication", declare: replicationMetrics, proxmox: []string{proxmox.PartStatus, proxmox.PartReplication}},
	}
}

func kubeCollectors() []collector {
	return []collector{
		{name: "node", help: "Kubernetes nodes and their allocation", declare: nodeMetrics, kubernetes: []string{kube.PartNodes, kube.PartPods}},
		{name: "events", help: "events about nodes", declare: eventMetrics, kubernetes: []string{kube.PartNodes, kube.PartEvents}},
		{name: "usage", help: "node usage from metrics.k8s.io", declare: usageMetrics, kubernetes: []string{kube.PartNodes, kube.PartUsage}},
	}
}

// All yields the name of each collector, and what it covers.
func All(yield func(name, help string) bool) {
	for _, c := range table() {
		if !yield(c.name, c.help) {
			return
		}
	}
}

// OnByDefault reports whether the named collector runs unless it is turned off.
func OnByDefault(name string) bool {
	return slices.ContainsFunc(table(), func(c collector) bool { return c.name == name && !c.off })
}

// Set is some of the collectors. It is safe for concurrent use.
type Set struct {
	members  []member
	off      []collector // those that are not enabled
	health   healthMetrics
	accepted fill
	now      func() time.Time
	catalog  *expo.Catalog
}

type member struct {
	collector
	fill fill
}

// New returns the collectors whose names enabled accepts.
func New(enabled func(name string) bool, now func() time.Time) *Set {
	c := expo.NewCatalog("pvestack_")
	s := &Set{health: newHealthMetrics(c), accepted: acceptedMetrics(c), now: now, catalog: c}
	for _, entry := range table() {
		if enabled(entry.name) {
			s.members = append(s.members, member{entry, entry.declare(c)})
		} else {
			s.off = append(s.off, entry)
		}
	}
	return s
}

// Filter returns the collectors named in collect, or all but those in exclude.
func (s *Set) Filter(collect, exclude []string) (*Set, error) {
	if len(collect) > 0 && len(exclude) > 0 {
		return nil, errors.New("give collect[] or exclude[], not both")
	}
	var enabled, all []string
	for _, m := range s.members {
		enabled = append(enabled, m.name)
	}
	for name := range All {
		all = append(all, name)
	}
	for _, name := range slices.Concat(collect, exclude) {
		if !slices.Contains(all, name) || len(collect) > 0 && !slices.Contains(enabled, name) {
			return nil, fmt.Errorf("%.40q is not an enabled collector; those are: %s", name, strings.Join(enabled, ", "))
		}
	}
	filtered := *s
	filtered.members = slices.DeleteFunc(slices.Clone(s.members), func(m member) bool {
		return slices.Contains(exclude, m.name) || len(collect) > 0 && !slices.Contains(collect, m.name)
	})
	return &filtered, nil
}

// Needs returns what must be read for these collectors.
func (s *Set) Needs() stack.Needs {
	var needs stack.Needs
	union := func(parts, more []string) []string {
		return append(parts, slices.DeleteFunc(slices.Clone(more), func(part string) bool { return slices.Contains(parts, part) })...)
	}
	for _, m := range s.members {
		needs.Proxmox, needs.Kubernetes = union(needs.Proxmox, m.proxmox), union(needs.Kubernetes, m.kubernetes)
		needs.PBS = union(needs.PBS, m.pbs)
		needs.Placement = needs.Placement || m.name == "placement"
	}
	needs.Off = map[string]string{}
	for _, c := range s.off {
		for _, part := range slices.Concat(c.proxmox, c.kubernetes) {
			if !slices.Contains(needs.Proxmox, part) && !slices.Contains(needs.Kubernetes, part) {
				needs.Off[part] = c.name
			}
		}
	}
	return needs
}

// Scrape returns the snapshot's metrics, and those of the simulated answers unless summary is nil.
func (s *Set) Scrape(snapshot *stack.Snapshot, summary *outage.Summary) expo.Scrape {
	in := input{snapshot, summary}
	return s.catalog.Scrape(func(w *expo.Writer) {
		s.health.sources(w, snapshot)
		s.accepted(w, in)
		for _, m := range s.members {
			// Without a source of its kind, a collector has neither worked nor failed.
			up, applies := m.status(snapshot)
			if !applies {
				continue
			}
			start := s.now()
			m.fill(w, in)
			s.health.collector(w, m.name, up, s.now().Sub(start))
		}
	})
}

// status says whether every part that the collector needs is up.
func (c collector) status(s *stack.Snapshot) (up, applies bool) {
	up = true
	for _, p := range s.Proxmox {
		up, applies = up && !p.Parts.Down(c.proxmox...), applies || len(c.proxmox) > 0
	}
	for _, k := range s.Kubernetes {
		up, applies = up && !k.Parts.Down(c.kubernetes...), applies || len(c.proxmox)+len(c.pbs) == 0
	}
	for _, b := range s.PBS {
		up, applies = up && !b.Parts.Down(c.pbs...), applies || len(c.pbs) > 0
	}
	return up, applies
}

// eachProxmox fills for each Proxmox source that is up.
func eachProxmox(f func(w *expo.Writer, name string, c *proxmox.Cluster)) fill {
	return func(w *expo.Writer, s input) {
		for _, p := range s.Proxmox {
			if p.Cluster != nil {
				f(w, p.Name, p.Cluster)
			}
		}
	}
}

// eachKubernetes fills for each Kubernetes source.
func eachKubernetes(f func(*expo.Writer, *kube.Snapshot)) fill {
	return func(w *expo.Writer, s input) {
		for _, k := range s.Kubernetes {
			f(w, k)
		}
	}
}
