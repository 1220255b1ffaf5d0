package api

import (
	"cmp"
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// quorum is how the cluster voted under one version of its corosync config.
type quorum struct {
	*proxmox.Quorum
	configVersion int
}

func quorumPart() *clusterPart[quorum] {
	return &clusterPart[quorum]{
		Name: proxmox.PartQuorum, Every: time.Minute,
		Fetch: getQuorum,
		Apply: func(f *proxmox.Facts, q quorum) { f.Quorum = q.Quorum },
	}
}

type voterRow struct {
	Name  loose.Text   `json:"name"`
	Node  loose.Text   `json:"node"`
	Votes loose.Number `json:"quorum_votes"`
}

type qdeviceStatus struct {
	Model      string `json:"Model"`
	Algorithm  string `json:"Algorithm"`
	Address    string `json:"QNetd host"`
	TieBreaker string `json:"Tie-breaker"`
	State      string `json:"State"`
}

func getVotes(ctx context.Context, q request) (map[string]int, error) {
	votes := map[string]int{}
	err := getRows(ctx, q, "/cluster/config/nodes", func(row *voterRow) error {
		votes[string(cmp.Or(row.Name, row.Node))] = int(row.Votes.Or(maybe.Of(1)).Value())
		return nil
	})
	return votes, err
}

func getQuorum(ctx context.Context, q request, last quorum) (quorum, error) {
	next := quorum{Quorum: &proxmox.Quorum{}, configVersion: cmp.Or(q.cluster.ConfigVersion, last.configVersion)}
	if q.cluster.Standalone {
		return next, nil
	}
	var err error
	next.Votes, err = getVotes(ctx, q)
	if err != nil && !unsupported(err) {
		return next, err
	}
	d, err := getObject[qdeviceStatus](ctx, q.endpoint, "/cluster/config/qdevice")
	switch {
	case d != qdeviceStatus{}:
		next.Device = &proxmox.QDevice{
			Votes: proxmox.DeviceVotes(d.Algorithm, len(q.cluster.Hosts)), Connected: maybe.Is(d.State == "Connected"),
			Model: d.Model, Algorithm: d.Algorithm, Address: d.Address, TieBreaker: d.TieBreaker, State: d.State,
		}
	case last.Quorum != nil && last.Device != nil && last.configVersion == next.configVersion:
		// Removing the device would have changed the config, so its daemon is dead.
		dead := *last.Device
		dead.Connected, dead.State = maybe.No, ""
		next.Device = &dead
	default:
		next.DeviceUnsure = true
	}
	return next, err
}
