package api

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func hostPath(host, rest string) string { return "/nodes/" + url.PathEscape(host) + rest }

type pressureRow struct {
	CPUSome    loose.Number `json:"pressurecpusome"`
	CPUFull    loose.Number `json:"pressurecpufull"`
	IOSome     loose.Number `json:"pressureiosome"`
	IOFull     loose.Number `json:"pressureiofull"`
	MemorySome loose.Number `json:"pressurememorysome"`
	MemoryFull loose.Number `json:"pressurememoryfull"`
}

func (p *pressureRow) pressure() proxmox.Pressure {
	return proxmox.Pressure{
		CPUSome: p.CPUSome.Float, CPUFull: p.CPUFull.Float,
		IOSome: p.IOSome.Float, IOFull: p.IOFull.Float,
		MemorySome: p.MemorySome.Float, MemoryFull: p.MemoryFull.Float,
	}
}

// hostPressure is one minute of a host's rrddata.
type hostPressure struct {
	pressureRow
	Time            loose.Number `json:"time"`
	MemoryAvailable loose.Number `json:"memavailable"`
	ARC             loose.Number `json:"arcsize"`
}

// rrdLag is how far the newest complete minute can lie behind.
const rrdLag = 2 * time.Minute

func (r *Reader) getHostPressure(ctx context.Context, e endpoint, host string) (*hostPressure, error) {
	var newest hostPressure
	err := rows[hostPressure]{part: proxmox.PartHostPressure, path: hostPath(host, "/rrddata?timeframe=hour"), take: func(row *hostPressure) error {
		// A minute that is not over yet has a time and nothing else.
		if (*row != hostPressure{Time: row.Time}) && row.Time.Value >= newest.Time.Value {
			newest = *row
		}
		return nil
	}}.get(ctx, e, r.tracker)
	if r.options.TooOld(r.options.Now().Sub(time.Unix(int64(newest.Time.Value), 0).Add(rrdLag))) {
		newest = hostPressure{}
	}
	return &newest, err
}

type guestPressureRow struct {
	pressureRow
	VMID loose.Number `json:"vmid"`
}

func (r *Reader) getGuestPressure(ctx context.Context, e endpoint, host string) (map[int]proxmox.Pressure, error) {
	pressures := map[int]proxmox.Pressure{}
	for _, kind := range []string{proxmox.QEMU, proxmox.LXC} {
		err := rows[guestPressureRow]{part: proxmox.PartGuestPressure, path: hostPath(host, "/"+kind), take: func(row *guestPressureRow) error {
			if row.pressureRow != (pressureRow{}) {
				pressures[row.VMID.Int()] = row.pressure()
			}
			return nil
		}}.get(ctx, e, r.tracker)
		if err != nil {
			return nil, err
		}
	}
	return pressures, nil
}

type replicationRow struct {
	proxmox.ReplicationState
	ID      string       `json:"id"`
	Type    string       `json:"type"`
	Guest   loose.Number `json:"guest"`
	Target  loose.Text   `json:"target"`
	Disable loose.Number `json:"disable"`
}

func (r *Reader) getReplications(ctx context.Context, e endpoint, host string) ([]proxmox.Replication, error) {
	var jobs []proxmox.Replication
	err := rows[replicationRow]{part: proxmox.PartReplication, path: hostPath(host, "/replication"), take: func(row *replicationRow) error {
		if row.ID == "" {
			return errors.New("a replication job has no ID")
		}
		jobs = append(jobs, proxmox.Replication{
			ID: row.ID, Kind: cmp.Or(row.Type, "local"), VMID: row.Guest.Int(), Source: host, Target: string(row.Target),
			Enabled: !row.Disable.True(), ReplicationState: row.ReplicationState,
		})
		return nil
	}}.get(ctx, e, r.tracker)
	return jobs, err
}

func getSubscription(ctx context.Context, e endpoint, host string) (*proxmox.Subscription, error) {
	// The reply also holds the subscription key, which is never decoded.
	s, err := getObject[struct {
		Status  loose.Text `json:"status"`
		Level   loose.Text `json:"level"`
		NextDue loose.Text `json:"nextduedate"`
	}](ctx, e, hostPath(host, "/subscription"))
	due, _ := time.Parse(time.DateOnly, string(s.NextDue)) // the zero time if there is none
	return &proxmox.Subscription{Status: strings.ToLower(string(s.Status)), Level: string(s.Level), NextDue: maybe.Unix(due)}, err
}

func (r *Reader) getVersion(ctx context.Context, e endpoint, host string) (*proxmox.Version, error) {
	path := hostPath(host, "/version")
	if host == r.Known().Last.EndpointHosts[e.address()] {
		path = "/version"
	}
	v, err := getObject[struct {
		Version loose.Text `json:"version"`
		Release loose.Text `json:"release"`
		RepoID  loose.Text `json:"repoid"`
	}](ctx, e, path)
	return &proxmox.Version{Version: string(v.Version), Release: string(v.Release), RepoID: string(v.RepoID)}, err
}
