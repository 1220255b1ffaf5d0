package api

import (
	"context"
	"fmt"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func configPart() *guestPart[*proxmox.GuestConfig] {
	return &guestPart[*proxmox.GuestConfig]{
		Name: proxmox.PartConfig, Every: time.Minute, Keep: identity,
		Fetch: getConfig,
		Apply: func(g *proxmox.Guest, c *proxmox.GuestConfig) { g.Config = c },
		Missing: func(g *proxmox.Guest, pending bool) {
			g.ConfigState = proxmox.ConfigUnreachable
			if pending {
				g.ConfigState = proxmox.ConfigPending
			}
		},
	}
}

func getConfig(ctx context.Context, q request, _ *proxmox.GuestConfig) (*proxmox.GuestConfig, error) {
	// Without current=1, Proxmox gives the pending values.
	path := q.guestPath("/config?current=1")
	settings, err := getObject[map[string]loose.Text](ctx, q.endpoint, path)
	switch {
	case unsupported(err):
		// Every version has this path, so something in front of the API refused it.
		return nil, health.Errorf(health.NotFound, fixURL, "%s", health.Explain(err).Cause)
	case err != nil:
		return nil, err
	case settings == nil:
		return nil, q.explain(q.target(path), notTheAPI())
	}
	config := &proxmox.GuestConfig{}
	for key, value := range settings {
		if err := config.Set(key, string(value)); err != nil {
			q.skip(fmt.Sprint(q.guest.VMID, key), path, err)
		}
	}
	return config, nil
}
