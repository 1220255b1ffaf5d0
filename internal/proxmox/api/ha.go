package api

import (
	"context"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/source"
)

const managerStatusPath = "/cluster/ha/status/manager_status"

type managerStatus struct {
	proxmox.HAFacts
	// Unlike the flag of /cluster/status, this one is live.
	Quorum map[string]loose.Text `json:"quorum"`
}

// haResources are the states that HA is asked to keep.
type haResources struct {
	bySID      map[string]proxmox.HAResource
	incomplete bool // a row was skipped
}

// readHA adds the manager's status and the requested states to the view. If the
// scrape has no call left for the latter, those of the last read stand in.
func (r *reader) readHA(ctx context.Context, v *view, lastCall bool) error {
	ctx, cancel := context.WithTimeout(ctx, source.DefaultBudget)
	defer cancel()
	status, err := getObject[managerStatus](ctx, v.endpoint, managerStatusPath)
	if err != nil {
		return err
	}
	flag, given := status.Quorum["quorate"]
	v.corosyncDead = given && !proxmox.ParseBool(string(flag)) && v.facts.Quorate

	r.mu.Lock()
	requested := r.requested
	if v.corosyncDead {
		r.identity.standaloneProved = false // it may have joined a cluster
	}
	r.mu.Unlock()
	if !lastCall || requested.bySID == nil {
		requested = haResources{bySID: map[string]proxmox.HAResource{}}
		q := request{endpoint: v.endpoint, reader: r, part: proxmox.PartHA, incomplete: &requested.incomplete}
		err := getSettings(ctx, q, "/cluster/ha/resources", func(row map[string]string) error {
			requested.bySID[row["sid"]] = proxmox.NewHAResource(row)
			return nil
		})
		if err != nil {
			return err
		}
		r.mu.Lock()
		r.requested = requested
		r.mu.Unlock()
	}
	status.Requested = requested.bySID
	v.ha = &status.HAFacts
	v.haIncomplete = requested.incomplete
	return nil
}
