package outage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Target is a host that somebody asks about.
type Target struct {
	PVECluster string // empty if no source that has been read has the host
	Name       string
	Host       *placement.Host // nil while its source is down

	sources []*proxmox.Snapshot // the one that has it, and those that may
}

// TargetOf returns the Target of a host.
func TargetOf(h *placement.Host) Target {
	return Target{PVECluster: h.Source.Name, Name: h.Name, Host: h, sources: []*proxmox.Snapshot{h.Source}}
}

// LossOf returns the scenario in which one host stops.
func LossOf(h *placement.Host) Scenario { return Scenario{Hosts: []Target{TargetOf(h)}} }

// Find looks up HOST or CLUSTER/HOST. A source that has never been read may have any host.
func Find(snapshot *stack.Snapshot, name string) (Target, error) {
	t := Target{Name: name}
	if i := strings.LastIndex(name, "/"); i >= 0 {
		t.PVECluster, t.Name = name[:i], name[i+1:]
	}
	var unread []*proxmox.Snapshot
	var all, matches []string
	for _, source := range snapshot.Proxmox {
		if source.Last == nil {
			unread = append(unread, source)
			continue
		}
		for i := range source.Last.Hosts {
			host := source.Last.Hosts[i].Name
			all = append(all, snapshot.HostName(source, host))
			if host == t.Name && (t.PVECluster == "" || t.PVECluster == source.Name) {
				t.sources, matches = append(t.sources, source), append(matches, source.Name+"/"+host)
			}
		}
	}
	if len(matches) > 1 {
		return t, fmt.Errorf("more than one cluster has a host %q; give one of: %s", name, strings.Join(matches, ", "))
	}
	if len(matches)+len(unread) == 0 {
		return t, fmt.Errorf("there is no host %q; give one of: %s", name, strings.Join(all, ", "))
	}
	certain := len(matches) == 1 && t.PVECluster != ""
	for i := range snapshot.Placement.Hosts {
		if h := &snapshot.Placement.Hosts[i]; h.Name == t.Name && slices.Contains(t.sources, h.Source) {
			t.PVECluster, t.Host = h.Source.Name, h
		}
	}
	if !certain {
		t.sources = append(t.sources, unread...)
	}
	return t, nil
}

// FindAll looks up several names, and drops repeats. The snapshot must have a Proxmox source and a placement.
func FindAll(snapshot *stack.Snapshot, names []string) ([]Target, error) {
	var targets []Target
	for _, name := range names {
		target, err := Find(snapshot, name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(targets, func(t Target) bool { return t.Is(target.PVECluster, target.Name) }) {
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// Is reports whether it is the host with these labels.
func (t Target) Is(pveCluster, host string) bool { return t.PVECluster == pveCluster && t.Name == host }

// In returns its name as Find takes it.
func (t Target) In(snapshot *stack.Snapshot) string {
	if t.PVECluster == "" {
		return t.Name
	}
	return snapshot.HostName(&proxmox.Snapshot{Name: t.PVECluster}, t.Name)
}

// AllTargets returns every host. For a source that is down, it has those that were last
// seen, or one with no name.
func AllTargets(snapshot *stack.Snapshot) []Target {
	var all []Target
	for i := range snapshot.Placement.Hosts {
		all = append(all, TargetOf(&snapshot.Placement.Hosts[i]))
	}
	for _, source := range snapshot.Proxmox {
		t := Target{PVECluster: source.Name, sources: []*proxmox.Snapshot{source}}
		if source.Last == nil {
			all = append(all, t)
		} else if source.Cluster == nil {
			for i := range source.Last.Hosts {
				t.Name = source.Last.Hosts[i].Name
				all = append(all, t)
			}
		}
	}
	return all
}
