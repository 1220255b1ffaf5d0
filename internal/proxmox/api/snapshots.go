package api

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func snapshotsPart() *guestPart[proxmox.Snapshots] {
	return &guestPart[proxmox.Snapshots]{
		Name: proxmox.PartSnapshots, Every: time.Minute,
		Fetch: getSnapshots,
		Apply: func(g *proxmox.Guest, s proxmox.Snapshots) { g.Snapshots = s },
	}
}

func getSnapshots(ctx context.Context, q request, _ proxmox.Snapshots) (proxmox.Snapshots, error) {
	list, err := getObject[[]struct {
		Name loose.Text   `json:"name"`
		Time loose.Number `json:"snaptime"`
	}](ctx, q.endpoint, q.guestPath("/snapshot"))
	snapshots := proxmox.Snapshots{Count: maybe.Of(0)}
	for _, s := range list {
		if s.Name != "current" { // the live guest, which Proxmox lists too
			snapshots.Count.Value++
			snapshots.Taken(s.Time.Float)
		}
	}
	return snapshots, err
}
