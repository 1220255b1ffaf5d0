package api

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// maxSnapshotCalls bounds one lookup. The next ones read the rest.
const maxSnapshotCalls = 8

// snapshots is what is known of a guest's snapshots.
type snapshots struct {
	proxmox.Snapshots
	// A snapshot's config does not change, so it is read once.
	volumes  map[snapshotRow][]proxmox.Volume
	inactive proxmox.InactiveVolumes
}

type snapshotRow struct {
	Name   loose.Text   `json:"name"`
	Time   loose.Number `json:"snaptime"`
	Digest loose.Text   `json:"digest"` // only of the live guest
}

func snapshotsPart() *guestPart[snapshots] {
	return &guestPart[snapshots]{
		Name: proxmox.PartSnapshots, Every: time.Minute,
		Fetch: getSnapshots,
		Apply: func(g *proxmox.Guest, s snapshots) { g.Snapshots, g.Inactive = s.Snapshots, s.inactive },
	}
}

func getSnapshots(ctx context.Context, q request, last snapshots) (snapshots, error) {
	list, err := getObject[[]snapshotRow](ctx, q.endpoint, q.guestPath("/snapshot"))
	var live snapshotRow
	if i := slices.IndexFunc(list, func(row snapshotRow) bool { return row.Name == "current" }); i >= 0 {
		live = list[i]
		list = slices.Delete(list, i, i+1)
	}
	s := snapshots{Snapshots: proxmox.Snapshots{Count: maybe.Of(float64(len(list)))}}
	for _, row := range list {
		s.Taken(row.Time.Float)
	}
	// Only a migration needs the volumes.
	wantsVolumes := len(list) > 0 && q.reader.options.Wants(proxmox.PartHardware)
	if wantsVolumes && len(q.cluster.Hosts) > 1 {
		s.readVolumes(ctx, q, list, last)
	}
	if err == nil && (!wantsVolumes || s.inactive.Complete) {
		*q.digest = parseDigest(live.Digest)
	}
	return s, err
}

// readVolumes reads the configs of the snapshots. A failure only leaves them incomplete.
func (s *snapshots) readVolumes(ctx context.Context, q request, list []snapshotRow, last snapshots) {
	s.volumes = map[snapshotRow][]proxmox.Volume{}
	var all []proxmox.Volume
	calls, failed := 0, false
	for _, row := range list {
		volumes, known := last.volumes[row]
		if !known && !failed && calls < maxSnapshotCalls {
			var err error
			volumes, err = getSnapshotVolumes(ctx, q, string(row.Name))
			known, failed, calls = err == nil, err != nil, calls+1
		}
		if known {
			s.volumes[row], all = volumes, append(all, volumes...)
		}
	}
	s.inactive = proxmox.InactiveVolumes{InSnapshots: proxmox.SortVolumes(all), Complete: len(s.volumes) == len(list)}
}

func getSnapshotVolumes(ctx context.Context, q request, name string) ([]proxmox.Volume, error) {
	settings, err := getObject[map[string]loose.Text](ctx, q.endpoint, q.guestPath("/config?snapshot="+url.QueryEscape(name)))
	var hardware proxmox.Hardware
	for key, value := range settings {
		hardware.Set(key, string(value))
	}
	return hardware.Volumes, err
}
