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

// status is /cluster/status: the cluster and its hosts as one endpoint sees them.
type status struct {
	endpoint endpoint
	cluster  proxmox.Cluster
}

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

func (r *Reader) getStatus(ctx context.Context, e endpoint) (*status, error) {
	s := &status{endpoint: e, cluster: proxmox.Cluster{Standalone: true, Quorate: true}}
	if err := (rows[statusRow]{part: proxmox.PartStatus, path: "/cluster/status", take: s.take}).get(ctx, e, r.tracker); err != nil {
		return nil, err
	}
	c := &s.cluster
	if len(c.Hosts) == 0 || c.Standalone && len(c.Hosts) > 1 {
		return nil, health.Errorf(health.Malformed, fixURL, "%s gave a cluster status with no hosts or no cluster", e.url)
	}
	if c.Standalone {
		c.Local = cmp.Or(c.Local, c.Hosts[0].Name)
		c.Name = c.Local
	}
	return s, r.identify(s)
}

func (s *status) take(row *statusRow) error {
	c := &s.cluster
	switch {
	case row.Type == "cluster":
		c.Name, c.Standalone = string(row.Name), false
		c.Quorate, c.ConfigVersion = row.Quorate.True(), row.Version.Int()
	case row.Type != "node":
	case row.Name == "":
		return errors.New("a host has no name")
	case len(c.Hosts) == maxHosts:
		return tooMany(maxHosts, "hosts")
	default:
		host := proxmox.Host{Name: string(row.Name), State: proxmox.Offline, ID: row.NodeID.Int(), Address: row.IP, Level: row.Level}
		if row.Online.True() {
			host.State = proxmox.Online
		}
		if row.Local.True() {
			c.Local = host.Name
		}
		c.Hosts = append(c.Hosts, host)
	}
	return nil
}

// identify notes which host is behind the endpoint, and refuses an endpoint of
// another cluster, whose guests would take over this one's labels.
func (r *Reader) identify(s *status) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	address := s.endpoint.address()
	// An endpoint that has answered before may rename the cluster, as when its host joins one.
	if _, seen := r.endpointHosts[address]; !seen && r.clusterName != "" && r.clusterName != s.cluster.Name {
		return health.Errorf(health.Malformed, "list only one cluster's endpoints together; use the config file for several clusters",
			"%s belongs to %.64q, the other endpoints to %.64q", s.endpoint.url, s.cluster.Name, r.clusterName)
	}
	r.clusterName, r.endpointHosts[address] = s.cluster.Name, s.cluster.Local
	return nil
}
