package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func replicationJobsPart() *clusterPart[[]proxmox.Replication] {
	return &clusterPart[[]proxmox.Replication]{
		Name: proxmox.PartReplication, Every: time.Minute, Unlocks: true,
		Fetch: func(ctx context.Context, q request, _ []proxmox.Replication) ([]proxmox.Replication, error) {
			return getReplications(ctx, q, "/cluster/replication")
		},
		Apply: func(f *proxmox.Facts, jobs []proxmox.Replication) {
			f.ReplicationsKnown = true
			for _, job := range jobs {
				if g := f.Guest(job.VMID); g != nil {
					job.Source = g.Host
					f.Replications = append(f.Replications, job)
				}
			}
		},
	}
}

// replicationStatePart takes a cluster-wide lock, and without quorum holds a
// worker for 10 s. So it is asked only where there is a job, and with quorum.
func replicationStatePart() *hostPart[[]proxmox.Replication] {
	return &hostPart[[]proxmox.Replication]{
		Name: proxmox.PartReplication, Every: time.Minute,
		When: func(c *proxmox.Cluster, h *proxmox.Host) bool {
			return c.Quorate && slices.ContainsFunc(c.Replications, func(job proxmox.Replication) bool { return job.Source == h.Name })
		},
		Fetch: func(ctx context.Context, q request, _ []proxmox.Replication) ([]proxmox.Replication, error) {
			return getReplications(ctx, q, q.hostPath("/replication"))
		},
		ApplyToCluster: func(f *proxmox.Facts, h *proxmox.Host, states []proxmox.Replication) {
			for _, state := range states {
				i, listed := slices.BinarySearchFunc(f.Replications, state, compareJobs)
				if listed && f.Replications[i].Source == h.Name {
					f.Replications[i].ReplicationState = state.ReplicationState
				}
			}
		},
	}
}

type replicationRow struct {
	proxmox.ReplicationState
	ID      string       `json:"id"`
	Type    string       `json:"type"`
	Guest   loose.Number `json:"guest"`
	Target  loose.Text   `json:"target"`
	Disable loose.Number `json:"disable"`
	Remove  loose.Text   `json:"remove_job"`
}

func compareJobs(a, b proxmox.Replication) int { return cmp.Compare(a.ID, b.ID) }

// getReplications returns the jobs by ID, without their source.
func getReplications(ctx context.Context, q request, path string) ([]proxmox.Replication, error) {
	var jobs []proxmox.Replication
	err := getRows(ctx, q, path, func(row *replicationRow) error {
		if row.ID == "" {
			return errors.New("a replication job has no ID")
		}
		jobs = append(jobs, proxmox.Replication{
			ID: row.ID, Kind: cmp.Or(row.Type, "local"), VMID: row.Guest.Int(), Target: string(row.Target),
			Enabled: !row.Disable.True(), Removing: row.Remove != "", ReplicationState: row.ReplicationState,
		})
		return nil
	})
	slices.SortFunc(jobs, compareJobs)
	return jobs, err
}
