package api

import (
	"context"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

type haResourceRow struct {
	SID   string `json:"sid"`
	State string `json:"state"`
}

// readHA reads the manager's status and the requested states. If the scrape has
// no call left for the latter, those of the last read stand in.
func (r *Reader) readHA(ctx context.Context, e endpoint, callsLeft int) (*proxmox.HAFacts, error) {
	ha, err := getObject[proxmox.HAFacts](ctx, e, "/cluster/ha/status/manager_status")
	if err != nil {
		return nil, err
	}
	if callsLeft > 1 || r.requested == nil {
		requested := map[string]string{}
		err := rows[haResourceRow]{part: proxmox.PartHA, path: "/cluster/ha/resources", take: func(row *haResourceRow) error {
			requested[row.SID] = row.State
			return nil
		}}.get(ctx, e, r.tracker)
		if err != nil {
			return nil, err
		}
		r.requested = requested
	}
	ha.Requested = r.requested
	return &ha, nil
}
