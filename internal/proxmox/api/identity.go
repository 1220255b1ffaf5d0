package api

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

const fixTwoSources = "these are two sources: give each cluster or standalone host its own entry in a config file (--config.file)"

// clusterIdentity is which cluster the endpoints belong to. The reader's mu guards it.
type clusterIdentity struct {
	name             string // empty until an endpoint has told
	standalone       bool
	standaloneProved bool              // by the lack of a corosync config
	endpointHosts    map[string]string // by host:port
}

// identify corrects the status of a member that has not reached corosync, notes
// which host is behind the endpoint, and refuses an endpoint of another cluster,
// whose guests would take over this one's labels.
func (r *reader) identify(ctx context.Context, q request, c *proxmox.Cluster) error {
	r.mu.Lock()
	known := r.identity
	r.mu.Unlock()
	if c.Standalone && (!known.standaloneProved || known.name != c.Name) {
		err := findPeers(ctx, q, c)
		if err != nil && (!unsupported(err) || known.name != "" && !known.standalone) {
			return err
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	id := &r.identity
	if c.Name == "" && !id.standalone {
		c.Name = id.name
	}
	// A standalone host may join a cluster, and a sole endpoint has no one to contradict.
	mayRename := len(r.access.URLs) == 1 || id.standalone && c.Local == id.name
	if id.name != "" && c.Name != id.name && !mayRename {
		return otherCluster(q.endpoint, c, id.name)
	}
	id.name, id.standalone, id.standaloneProved = c.Name, c.Standalone, c.Standalone
	id.endpointHosts[q.address()] = c.Local
	return nil
}

// findPeers asks for the corosync config, which a standalone host lacks.
func findPeers(ctx context.Context, q request, c *proxmox.Cluster) error {
	votes, err := getVotes(ctx, q)
	if err != nil || len(votes) == 0 {
		return err
	}
	totem, err := getObject[struct {
		Name loose.Text `json:"cluster_name"`
	}](ctx, q.endpoint, "/cluster/config/totem")
	if len(votes) > 1 || totem.Name != "" {
		c.AddPeers(string(totem.Name), slices.Collect(maps.Keys(votes)))
		return nil
	}
	return err
}

func otherCluster(e endpoint, c *proxmox.Cluster, name string) *health.Error {
	return health.Errorf(health.Malformed, fixTwoSources,
		"%s belongs to %.64q, the other endpoints to %.64q", e.url, c.Name, name)
}

// spareEndpointsPart finds standalone hosts that were listed as if they were one
// cluster. Otherwise all but the first would never be asked.
func spareEndpointsPart() *clusterPart[struct{}] {
	return &clusterPart[struct{}]{
		Name: proxmox.PartStatus, Every: 10 * time.Minute,
		When: func(c *proxmox.Cluster, _ *proxmox.Facts) bool { return c.Standalone },
		Fetch: func(ctx context.Context, q request, none struct{}) (struct{}, error) {
			for _, u := range q.reader.access.URLs {
				if u == q.url {
					continue
				}
				spare := q
				spare.url = u
				c, err := getStatus(ctx, spare)
				if err == nil && c.Local != q.cluster.Local {
					q.reader.tracker.Miss(q.part, u.Host, otherCluster(spare.endpoint, c, q.cluster.Name))
				} else if err != nil && !silent(err) {
					// Another standalone host has its own CA and tokens, so this is how it mostly shows.
					refusal := *health.Explain(err)
					refusal.Fix = "if it is not the standalone host " + q.cluster.Name + ", " + fixTwoSources
					q.reader.tracker.Miss(q.part, u.Host, &refusal)
				}
			}
			return none, nil
		},
	}
}
