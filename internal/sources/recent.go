package sources

import (
	"context"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/source"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// downWait is how long a person waits for a source that was down at its last read.
const downWait = time.Second

// RecentSnapshot is Snapshot for a person who waits for it. It does not read a
// Proxmox source that was read less than maxAge ago. Of one that is down it starts
// a read, which goes on after downWait for the next caller's sake.
func (s *Set) RecentSnapshot(ctx context.Context, needs stack.Needs, maxAge time.Duration) *stack.Snapshot {
	current := s.current.Load()
	var clusters []*proxmox.Snapshot
	var reads sync.WaitGroup
	if len(needs.Proxmox) > 0 {
		clusters = make([]*proxmox.Snapshot, len(current.proxmox))
	}
	for i := range clusters {
		reads.Go(func() { clusters[i] = s.recentProxmox(ctx, current.proxmox[i].reader, maxAge) })
	}
	snapshot := s.Snapshot(ctx, stack.Needs{Kubernetes: needs.Kubernetes, Off: needs.Off})
	reads.Wait()
	snapshot.Time, snapshot.Proxmox = s.options.Now(), clusters
	current.addBackups(snapshot, needs)
	if needs.Placement {
		snapshot.Placement = placement.Place(snapshot.Proxmox, snapshot.Kubernetes, current.overrides)
	}
	return snapshot
}

func (s *Set) recentProxmox(ctx context.Context, reader *source.Source, maxAge time.Duration) *proxmox.Snapshot {
	switch last := status(reader.Latest()); {
	case last.Failure != nil:
		// To cancel is to leave the read. A deadline would count as a failure of it.
		wait, leave := context.WithCancel(ctx)
		defer leave()
		defer time.AfterFunc(downWait, leave).Stop()
		reader.Snapshot(wait)
	case !last.Up || s.options.Now().Sub(last.LastSuccess) >= maxAge:
		return reader.Snapshot(ctx)
	}
	return reader.Latest()
}

func status(snapshot *proxmox.Snapshot) health.Part {
	for _, p := range snapshot.Parts {
		if p.Name == proxmox.PartStatus {
			return p
		}
	}
	return health.Part{}
}
