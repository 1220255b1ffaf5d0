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
	status.Requested = r.requested
	if v.corosyncDead {
		r.identity.standaloneProved = false // it may have joined a cluster
	}
	r.mu.Unlock()
	if !lastCall || status.Requested == nil {
		status.Requested = map[string]proxmox.HAResource{}
		q := request{endpoint: v.endpoint, reader: r, part: proxmox.PartHA}
		err := getSettings(ctx, q, "/cluster/ha/resources", func(row map[string]string) error {
			status.Requested[row["sid"]] = proxmox.NewHAResource(row)
			return nil
		})
		if err != nil {
			return err
		}
		r.mu.Lock()
		r.requested = status.Requested
		r.mu.Unlock()
	}
	v.ha = &status.HAFacts
	return nil
}
