package api

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func zfsPart() *hostPart[[]proxmox.ZFSPool] {
	return &hostPart[[]proxmox.ZFSPool]{
		Name: proxmox.PartZFS, Optional: true, Every: 5 * time.Minute, Lane: poll.Slow,
		Fetch: getZFSPools,
		Apply: func(h *proxmox.Host, pools []proxmox.ZFSPool) { h.System.ZFSPools = pools },
	}
}

func getZFSPools(ctx context.Context, q request, _ []proxmox.ZFSPool) ([]proxmox.ZFSPool, error) {
	type row struct {
		Name  loose.Text `json:"name"`
		State loose.Text `json:"health"`
	}
	var pools []proxmox.ZFSPool
	err := getRows(ctx, q, q.hostPath("/disks/zfs"), func(r *row) error {
		if r.Name == "" || r.State == "" {
			return errors.New("a ZFS pool has no name or no state")
		}
		pools = append(pools, proxmox.ZFSPool{Name: string(r.Name), State: strings.ToLower(string(r.State))})
		return nil
	})
	if refusedWith(err, "not installed") {
		return nil, errUnsupported
	}
	if err != nil {
		return nil, err
	}
	pools = byName(pools, func(p proxmox.ZFSPool) string { return p.Name })
	for i := range pools {
		// `zpool status` can hang for good on a pool whose I/O has stopped.
		if pools[i].State == "suspended" || ctx.Err() != nil {
			continue
		}
		if err := getZFSErrors(ctx, q, &pools[i]); err != nil {
			q.reader.tracker.Miss(q.part, q.host.Name+" "+pools[i].Name, health.Explain(err))
		}
	}
	return pools, nil
}

// zfsDevice is a line of `zpool status`. Proxmox reads a count of 1.2K as 1.2, so
// a count says only whether there were errors.
type zfsDevice struct {
	Name     loose.Text   `json:"name"`
	State    loose.Text   `json:"state"` // empty for a heading, such as "spares"
	Read     loose.Number `json:"read"`
	Write    loose.Number `json:"write"`
	Checksum loose.Number `json:"cksum"`
	Children []zfsDevice  `json:"children"`
}

// withErrors counts a mirror or RAID-Z group itself only if none of its disks is to blame.
func (d zfsDevice) withErrors() int {
	n := 0
	for _, child := range d.Children {
		n += child.withErrors()
	}
	if n == 0 && (d.Read.True() || d.Write.True() || d.Checksum.True()) {
		return 1
	}
	return n
}

// appendAbnormal adds the disks that are not in their normal state. A pool stays online when
// it loses a cache device or a spare, and when a spare has taken over from a disk.
func (d zfsDevice) appendAbnormal(found []proxmox.ZFSDevice) []proxmox.ZFSDevice {
	if len(d.Children) == 0 && d.State != "" && d.State != "ONLINE" && d.State != "AVAIL" {
		return append(found, proxmox.ZFSDevice{Name: string(d.Name), State: string(d.State)})
	}
	for _, child := range d.Children {
		found = child.appendAbnormal(found)
	}
	return found
}

func getZFSErrors(ctx context.Context, q request, pool *proxmox.ZFSPool) error {
	status, err := getObject[struct {
		zfsDevice
		Errors loose.Text `json:"errors"`
	}](ctx, q.endpoint, q.hostPath("/disks/zfs/"+url.PathEscape(pool.Name)))
	if err != nil {
		return err
	}
	pool.DevicesWithErrors = maybe.Of(float64(status.withErrors())).If(len(status.Children) > 0)
	if len(status.Children) > 0 {
		// A spare that has taken over is listed twice.
		pool.AbnormalDevices = byName(status.appendAbnormal([]proxmox.ZFSDevice{}), func(d proxmox.ZFSDevice) string { return d.Name })
	}
	count, _, _ := strings.Cut(string(status.Errors), " data errors") // "3 data errors, use '-v' for a list"
	pool.DataErrors = proxmox.ParseNumber(count).Or(maybe.Of(0).If(count == "No known"))
	return nil
}

func thinPoolsPart() *hostPart[[]proxmox.ThinPool] {
	return &hostPart[[]proxmox.ThinPool]{
		Name: proxmox.PartThinPools, Optional: true, Every: 5 * time.Minute, Lane: poll.Slow,
		Fetch: getThinPools,
		Apply: func(h *proxmox.Host, pools []proxmox.ThinPool) { h.System.ThinPools = pools },
	}
}

func getThinPools(ctx context.Context, q request, _ []proxmox.ThinPool) ([]proxmox.ThinPool, error) {
	type row struct {
		Group  loose.Text   `json:"vg"`
		Volume loose.Text   `json:"lv"`
		Size   loose.Number `json:"metadata_size"`
		Used   loose.Number `json:"metadata_used"`
	}
	var pools []proxmox.ThinPool
	err := getRows(ctx, q, q.hostPath("/disks/lvmthin"), func(r *row) error {
		// Metadata is never empty, but Proxmox writes 0 for a pool that is not active.
		pools = append(pools, proxmox.ThinPool{Name: string(r.Group + "/" + r.Volume), MetadataRatio: r.Used.NonZero().Div(r.Size.Float)})
		return nil
	})
	return byName(pools, func(p proxmox.ThinPool) string { return p.Name }), err
}

// disksPart runs smartctl on each disk, which wakes those that sleep.
func disksPart() *hostPart[[]proxmox.Disk] {
	return &hostPart[[]proxmox.Disk]{
		Name: proxmox.PartDisks, Optional: true, Every: 6 * time.Hour, Lane: poll.Slow,
		Fetch: getDisks,
		Apply: func(h *proxmox.Host, disks []proxmox.Disk) { h.System.Disks = disks },
	}
}

func getDisks(ctx context.Context, q request, _ []proxmox.Disk) ([]proxmox.Disk, error) {
	type row struct {
		Device   loose.Text `json:"devpath"`
		Health   loose.Text `json:"health"`
		LifeLeft loose.Text `json:"wearout"` // in percent, or N/A
	}
	var disks []proxmox.Disk
	err := getRows(ctx, q, q.hostPath("/disks/list"), func(r *row) error {
		if r.Device == "" {
			return errors.New("a disk has no device")
		}
		disk := proxmox.Disk{Device: string(r.Device), LifeLeft: proxmox.ParseNumber(string(r.LifeLeft)).Div(maybe.Of(100))}
		switch r.Health {
		case "PASSED", "OK":
			disk.Healthy = maybe.Yes
		case "", "UNKNOWN", "UNKNOWN!", "SMART Disabled":
		default: // FAILED!, or the words of a SAS disk
			disk.Healthy = maybe.No
		}
		disks = append(disks, disk)
		return nil
	})
	return byName(disks, func(d proxmox.Disk) string { return d.Device }), err
}
