package api

import (
	"bytes"
	"context"
	"encoding/json"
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

// configValue is the value of a key. That of a container's key lxc is a list of its raw keys, each with its value.
type configValue struct {
	text    loose.Text
	rawKeys [][2]loose.Text
}

func (v *configValue) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) && json.Unmarshal(data, &v.rawKeys) == nil {
		return nil
	}
	return v.text.UnmarshalJSON(data)
}

func getConfig(ctx context.Context, q request, _ *proxmox.GuestConfig) (*proxmox.GuestConfig, error) {
	// Without current=1, Proxmox gives the pending values.
	path := q.guestPath("/config?current=1")
	settings, err := getObject[map[string]configValue](ctx, q.endpoint, path)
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
		if err := config.Set(key, string(value.text)); err != nil {
			q.skip(fmt.Sprint(q.guest.VMID, key), path, err)
		}
		for _, raw := range value.rawKeys {
			config.Hardware.Set(string(raw[0]), string(raw[1]))
		}
	}
	*q.digest = parseDigest(settings["digest"].text)
	return config, nil
}
