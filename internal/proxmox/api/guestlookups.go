package api

import (
	"context"
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

type guestID struct {
	kind string
	vmid int
}

func (g guestID) path(host, rest string) string {
	return hostPath(host, fmt.Sprintf("/%s/%d%s", g.kind, g.vmid, rest))
}

func (r *Reader) getConfig(ctx context.Context, e endpoint, host string, g guestID) (*proxmox.GuestConfig, error) {
	// Without current=1, Proxmox gives the pending values.
	settings, err := getObject[map[string]loose.Text](ctx, e, g.path(host, "/config?current=1"))
	if err == nil && settings == nil {
		return nil, e.explain(g.path(host, "/config"), notTheAPI())
	}
	config := &proxmox.GuestConfig{}
	for key, value := range settings {
		if err := config.Set(key, string(value)); err != nil {
			r.tracker.Skip(proxmox.PartConfig, fmt.Sprint(g, key), g.path(host, "/config"), err)
		}
	}
	return config, err
}

func (g guestID) getSnapshots(ctx context.Context, e endpoint, host string) (proxmox.Snapshots, error) {
	list, err := getObject[[]struct {
		Name loose.Text   `json:"name"`
		Time loose.Number `json:"snaptime"`
	}](ctx, e, g.path(host, "/snapshot"))
	snapshots := proxmox.Snapshots{Count: maybe.Of(0)}
	for _, s := range list {
		if s.Name != "current" { // the live guest, which Proxmox lists too
			snapshots.Count.Value++
			snapshots.Taken(s.Time.Float)
		}
	}
	return snapshots, err
}
