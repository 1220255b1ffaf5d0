package api

import (
	"cmp"
	"context"
	"errors"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// Far above real use: corosync works up to some dozens of hosts.
const (
	maxHosts   = 1_000
	maxObjects = 100_000 // guests, and storages
)

type statusRow struct {
	Type    string       `json:"type"`
	Name    loose.Text   `json:"name"`
	Quorate loose.Number `json:"quorate"`
	Version loose.Number `json:"version"`
	Online  loose.Number `json:"online"`
	Local   loose.Number `json:"local"`
	NodeID  loose.Number `json:"nodeid"`
	IP      string       `json:"ip"`
	Level   string       `json:"level"`
}

// getStatus reads /cluster/status: the cluster and its hosts as one endpoint sees them.
func getStatus(ctx context.Context, q request) (*proxmox.Cluster, error) {
	c := &proxmox.Cluster{Standalone: true, Quorate: true}
	if err := getRows(ctx, q, "/cluster/status", func(row *statusRow) error { return row.addTo(c) }); err != nil {
		return nil, err
	}
	if len(c.Hosts) == 0 || c.Standalone && len(c.Hosts) > 1 {
		return nil, health.Errorf(health.Malformed, fixURL, "%s gave a cluster status with no hosts or no cluster", q.url)
	}
	if c.Standalone {
		c.Local = cmp.Or(c.Local, c.Hosts[0].Name)
		c.Name = c.Local
	}
	return c, nil
}

func (row *statusRow) addTo(c *proxmox.Cluster) error {
	if row.Type == "cluster" {
		c.Name, c.Standalone = string(row.Name), false
		c.Quorate, c.ConfigVersion = row.Quorate.True(), row.Version.Int()
	}
	switch {
	case row.Type != "node":
		return nil
	case row.Name == "":
		return errors.New("a host has no name")
	case len(c.Hosts) == maxHosts:
		return tooMany(maxHosts, "hosts")
	}
	host := proxmox.Host{Name: string(row.Name), State: proxmox.Offline, ID: row.NodeID.Int(), Address: row.IP, Level: row.Level}
	if row.Online.True() {
		host.State = proxmox.Online
	}
	if row.Local.True() {
		c.Local = host.Name
	}
	c.Hosts = append(c.Hosts, host)
	return nil
}
