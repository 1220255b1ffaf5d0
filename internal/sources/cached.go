package sources

import (
	"context"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// CachedSnapshot is Snapshot with no read of Proxmox. A cluster is as it was last read,
// which is at its status part's LastSuccess and can be long ago.
func (s *Set) CachedSnapshot(ctx context.Context, needs stack.Needs) *stack.Snapshot {
	current := s.current.Load()
	snapshot := s.Snapshot(ctx, stack.Needs{Kubernetes: needs.Kubernetes})
	for _, p := range current.proxmox {
		known := p.reader.Known()
		if !known.Parts.Down(proxmox.PartStatus) {
			known.Cluster = known.Last
		}
		snapshot.Proxmox = append(snapshot.Proxmox, known)
	}
	if needs.Placement {
		snapshot.Placement = placement.Place(snapshot.Proxmox, snapshot.Kubernetes, current.overrides)
	}
	return snapshot
}

// ProxmoxReadAt returns the time of the oldest last read of a Proxmox source,
// which is zero if one has had none, and false without such a source.
func (s *Set) ProxmoxReadAt() (time.Time, bool) {
	var times []time.Time
	for _, p := range s.current.Load().proxmox {
		for _, part := range p.reader.Known().Parts {
			if part.Name == proxmox.PartStatus {
				times = append(times, part.LastSuccess)
			}
		}
	}
	if len(times) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(times, time.Time.Compare), true
}
