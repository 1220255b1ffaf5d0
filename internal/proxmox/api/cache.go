package api

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// cache holds what the background has looked up. Reader.mu guards it.
type cache struct {
	privileges privileges
	surveyed   bool // every guest's config has been tried once

	permissions lookup
	backups     cell[[]proxmox.BackupJob]
	quorum      cell[*proxmox.Quorum]
	export      cell[map[string]*exported]
	hosts       map[string]*hostCells
	guests      map[int]*guestCells
	round       uint64 // counts merges, to find the guests that are gone
}

type hostCells struct {
	online        bool
	silentUntil   time.Time // it did not answer, so it is left alone until then
	silence       *health.Error
	uptime        float64
	uptimeChanged time.Time

	pressure      cell[*hostPressure]
	guestPressure cell[map[int]proxmox.Pressure]
	replications  cell[[]proxmox.Replication]
	subscription  cell[*proxmox.Subscription]
	version       cell[*proxmox.Version]
}

type guestCells struct {
	seen      guestSigns
	round     uint64
	config    cell[*proxmox.GuestConfig]
	snapshots cell[proxmox.Snapshots]
}

// guestSigns are what the resources show of a guest. When one changes, its
// config probably has too.
type guestSigns struct {
	kind, host, name, state, lock string
}

// lookup is the schedule of one background call.
type lookup struct {
	part  string
	host  string // the host that answers it; empty for any
	fetch func(context.Context, endpoint, string) (store func(), err error)

	tried       time.Time // zero until the first try
	failure     *health.Error
	unsupported bool // this version of Proxmox lacks it
	outdated    bool // due now, whenever it was last tried
}

// cell is a lookup and its last good value.
type cell[T any] struct {
	lookup
	value T
	at    time.Time // of value; zero if there is none
}

func (c *cell[T]) define(r *Reader, part, host string, fetch func(context.Context, endpoint, string) (T, error)) {
	c.lookup = lookup{part: part, host: host, fetch: func(ctx context.Context, e endpoint, host string) (func(), error) {
		value, err := fetch(ctx, e, host)
		return func() { c.value, c.at = value, r.options.Now() }, err
	}}
}

// reading returns the value, unless it is older than lifetime or the last try failed.
func (c *cell[T]) reading(now time.Time, lifetime time.Duration) (T, bool) {
	if c.at.IsZero() || c.failure != nil || now.Sub(c.at) > lifetime {
		var none T
		return none, false
	}
	return c.value, true
}

func (r *Reader) initCache() {
	c := &r.cache
	c.hosts, c.guests = map[string]*hostCells{}, map[int]*guestCells{}
	c.backups.define(r, proxmox.PartBackup, "", r.getBackupJobs)
	c.quorum.define(r, proxmox.PartQuorum, "", r.getQuorum)
	c.export.define(r, proxmox.PartMetrics, "", r.getExport)
	// A permission that is taken from some guests only shows nowhere else.
	c.permissions = lookup{part: proxmox.PartStatus, tried: r.options.Now()}
	c.permissions.fetch = func(ctx context.Context, e endpoint, _ string) (func(), error) {
		can, err := getPrivileges(ctx, e)
		return func() { c.privileges = can }, err
	}
}

func (r *Reader) newHostCells(host string) *hostCells {
	h := &hostCells{}
	h.pressure.define(r, proxmox.PartHostPressure, host, r.getHostPressure)
	h.guestPressure.define(r, proxmox.PartGuestPressure, host, r.getGuestPressure)
	h.replications.define(r, proxmox.PartReplication, host, r.getReplications)
	h.subscription.define(r, proxmox.PartSubscription, host, getSubscription)
	h.version.define(r, proxmox.PartVersion, host, r.getVersion)
	return h
}

func (r *Reader) newGuestCells(kind string, vmid int) *guestCells {
	g, id := &guestCells{}, guestID{kind, vmid}
	g.config.define(r, proxmox.PartConfig, "", func(ctx context.Context, e endpoint, host string) (*proxmox.GuestConfig, error) {
		return r.getConfig(ctx, e, host, id)
	})
	g.snapshots.define(r, proxmox.PartSnapshots, "", id.getSnapshots)
	return g
}
