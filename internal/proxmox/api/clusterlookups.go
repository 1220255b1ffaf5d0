package api

import (
	"cmp"
	"context"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// getBackupJobs reads the jobs themselves, because Proxmox's own list of
// uncovered guests counts a disabled job as cover.
func (r *Reader) getBackupJobs(ctx context.Context, e endpoint, _ string) ([]proxmox.BackupJob, error) {
	var jobs []proxmox.BackupJob
	err := rows[map[string]loose.Text]{part: proxmox.PartBackup, path: "/cluster/backup", take: func(row *map[string]loose.Text) error {
		settings := map[string]string{}
		for key, value := range *row {
			settings[key] = string(value)
		}
		jobs = append(jobs, proxmox.NewBackupJob(settings))
		return nil
	}}.get(ctx, e, r.tracker)
	return jobs, err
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

func (r *Reader) getQuorum(ctx context.Context, e endpoint, _ string) (*proxmox.Quorum, error) {
	quorum := &proxmox.Quorum{Votes: map[string]int{}}
	cluster := r.Known().Last
	if cluster.Standalone {
		return quorum, nil
	}
	err := rows[voterRow]{part: proxmox.PartQuorum, path: "/cluster/config/nodes", take: func(row *voterRow) error {
		quorum.Votes[string(cmp.Or(row.Name, row.Node))] = int(row.Votes.Or(maybe.Of(1)).Value)
		return nil
	}}.get(ctx, e, r.tracker)
	if err != nil && !unsupported(err) {
		return nil, err
	}
	d, err := getObject[qdeviceStatus](ctx, e, "/cluster/config/qdevice")
	if d != (qdeviceStatus{}) {
		quorum.Device = &proxmox.QDevice{
			Votes: proxmox.DeviceVotes(d.Algorithm, len(cluster.Hosts)), Connected: maybe.Is(d.State == "Connected"),
			Model: d.Model, Algorithm: d.Algorithm, Address: d.Address, TieBreaker: d.TieBreaker, State: d.State,
		}
	}
	return quorum, err
}

// exported is what the metrics export adds about one host.
type exported struct {
	time, load1, iowait, swapTotal, swapUsed, received, sent maybe.Float
}

type exportRow struct {
	ID        string       `json:"id"`
	Metric    string       `json:"metric"`
	Value     loose.Number `json:"value"`
	Timestamp loose.Number `json:"timestamp"`
}

func (r *Reader) getExport(ctx context.Context, e endpoint, _ string) (map[string]*exported, error) {
	hosts := map[string]*exported{}
	// Proxmox itself skips the hosts that are offline.
	err := rows[exportRow]{part: proxmox.PartMetrics, path: "/cluster/metrics/export", nested: true, take: func(row *exportRow) error {
		name, ok := strings.CutPrefix(row.ID, "node/")
		if !ok || !row.Timestamp.Known {
			return nil
		}
		if hosts[name] == nil {
			hosts[name] = &exported{}
		}
		hosts[name].take(row)
		return nil
	}}.get(ctx, e, r.tracker)
	return hosts, err
}

func (h *exported) take(row *exportRow) {
	if row.Timestamp.Value < h.time.Value {
		return
	}
	h.time = row.Timestamp.Float
	switch value := row.Value.Float; row.Metric {
	case "cpu_avg1":
		h.load1 = value
	case "cpu_iowait":
		h.iowait = value
	case "swap_total":
		h.swapTotal = value
	case "swap_used":
		h.swapUsed = value
	case "net_in":
		h.received = value.NonZero()
	case "net_out":
		h.sent = value.NonZero()
	}
}
