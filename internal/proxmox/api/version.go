package api

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func versionPart() *hostPart[*proxmox.Version] {
	return &hostPart[*proxmox.Version]{
		Name: proxmox.PartVersion, Every: 10 * time.Minute, Keep: identity,
		Fetch: getVersion,
		Apply: func(h *proxmox.Host, v *proxmox.Version) { h.Version = v },
	}
}

func getVersion(ctx context.Context, q request, _ *proxmox.Version) (*proxmox.Version, error) {
	path := q.hostPath("/version")
	if q.host.Name == q.cluster.EndpointHosts[q.address()] {
		path = "/version"
	}
	v, err := getObject[struct {
		Version loose.Text `json:"version"`
		Release loose.Text `json:"release"`
		RepoID  loose.Text `json:"repoid"`
	}](ctx, q.endpoint, path)
	return &proxmox.Version{Version: string(v.Version), Release: string(v.Release), RepoID: string(v.RepoID)}, err
}
