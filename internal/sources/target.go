package sources

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Target is a configured Proxmox source, as a target of /pve names it.
type Target struct {
	source   *proxmoxSource
	host     string // the host that was named, if one was
	endpoint string // else the endpoint that was named, if one was
}

// FindTarget looks a target up among the configured sources and the hosts that
// they are known to have. It connects to nothing.
func (s *Set) FindTarget(target string) (Target, error) {
	sources := s.current.Load().proxmox
	if target == "" && len(sources) == 1 {
		return Target{source: sources[0]}, nil
	}
	var byName, others, byAlias []Target
	for _, p := range sources {
		known := p.reader.Latest()
		// Until the cluster's name is known, known.Name is only a stand-in.
		if target != "" && (target == p.config.Name || known.Last != nil && target == known.Name) {
			byName = append(byName, Target{source: p})
		} else if t, ok := p.find(known.Last, target); ok {
			others = append(others, t)
		} else if t, ok := p.find(known.Last, p.shortName(known.Last, target)); ok && t.host != "" {
			byAlias = append(byAlias, t)
		}
	}
	if len(others) == 0 {
		others = byAlias
	}
	switch {
	case len(byName) == 1:
		return byName[0], nil
	case len(others) == 1:
		return others[0], nil
	case len(sources) == 0:
		return Target{}, errors.New("no Proxmox source is configured")
	case target == "", len(others) > 1:
		return Target{}, errors.New("the target fits more than one Proxmox source: give a source's name")
	}
	return Target{}, errors.New("the target must be the name of a configured Proxmox cluster, or the name or address of one of its endpoints or hosts")
}

func splitTarget(target string) (name, port string) {
	name, port, err := net.SplitHostPort(target)
	if err != nil {
		return strings.Trim(target, "[]"), ""
	}
	return name, port
}

// shortName returns the target with a host's name in place of an FQDN or, for the
// files, which are those of the exporter's own host, in place of localhost.
func (p *proxmoxSource) shortName(cluster *proxmox.Cluster, target string) string {
	name, port := splitTarget(target)
	address, err := netip.ParseAddr(name)
	switch {
	case cluster != nil && len(p.access.URLs) == 0 && (address.IsLoopback() || strings.EqualFold(name, "localhost")):
		name = cluster.Local
	case err != nil:
		name, _, _ = strings.Cut(name, ".")
	}
	return net.JoinHostPort(name, port)
}

func (p *proxmoxSource) find(cluster *proxmox.Cluster, target string) (Target, bool) {
	name, port := splitTarget(target)
	if cluster == nil {
		cluster = &proxmox.Cluster{}
	}
	host := ""
	if i := slices.IndexFunc(cluster.Hosts, func(h proxmox.Host) bool {
		return strings.EqualFold(h.Name, name) || h.Address == name && name != ""
	}); i >= 0 {
		host = cluster.Hosts[i].Name
	}

	isEndpoint := false
	for _, u := range p.access.URLs {
		behind := host != "" && cluster.EndpointHosts[u.Host] == host
		if !behind && !strings.EqualFold(u.Hostname(), name) {
			continue
		}
		isEndpoint = true
		if port == "" || port == cmp.Or(u.Port(), "443") {
			if port != "" && !behind {
				host = "" // the port tells endpoints at one address apart
			}
			return Target{source: p, host: host, endpoint: u.Host}, true
		}
	}
	// A host that is no endpoint has no port to check but Proxmox's own.
	if host != "" && (port == "" || port == "8006" && !isEndpoint) {
		return Target{source: p, host: host}, true
	}
	return Target{source: p}, target != "" && target == cluster.Name
}

// Snapshot reads the source. It also returns the host that the target names,
// which is empty if it names the whole cluster.
func (t Target) Snapshot(ctx context.Context) (*proxmox.Snapshot, string) {
	snapshot := t.source.reader.Snapshot(ctx)
	c := snapshot.Cluster
	if c == nil || t.host != "" || t.endpoint == "" {
		return snapshot, t.host
	}
	if host := c.EndpointHosts[t.endpoint]; host != "" {
		return snapshot, host
	}
	// A spare endpoint has never been asked who it is. Its DNS name usually tells.
	label, _, _ := strings.Cut(t.endpoint, ".")
	if c.Host(label) != nil {
		return snapshot, label
	}
	return snapshot, c.Local
}
