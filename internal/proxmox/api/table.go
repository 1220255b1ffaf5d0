package api

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// table lists what is looked up in the background. Values are applied in this order.
type table struct {
	cluster []declaration[proxmox.Facts]
	host    []declaration[proxmox.Host]
	guest   []declaration[proxmox.Guest]
}

func parts() table {
	var all table
	for _, t := range []table{basicParts(), moveParts(), backupParts(), cephParts(), systemParts()} {
		all = table{append(all.cluster, t.cluster...), append(all.host, t.host...), append(all.guest, t.guest...)}
	}
	return all
}

func basicParts() table {
	return table{
		cluster: []declaration[proxmox.Facts]{
			metricsPart(),
			permissionsPart(),
			quorumPart(),
			qdevicePart(), // it adds to the value of the row before
			replicationJobsPart(),
			spareEndpointsPart(),
		},
		host: []declaration[proxmox.Host]{
			addressesPart(),
			guestPressurePart(),
			hostPressurePart(),
			replicationStatePart(),
			subscriptionPart(),
			versionPart(),
		},
		guest: []declaration[proxmox.Guest]{
			configPart(),
			snapshotsPart(),
		},
	}
}

// A part is looked up once for the cluster, for each online host, or for each
// guest of an online host.
type (
	clusterPart[T any] = part[proxmox.Facts, T]
	hostPart[T any]    = part[proxmox.Host, T]
	guestPart[T any]   = part[proxmox.Guest, T]
)

// part is a row of the table: how to look up a T for an object O.
type part[O, T any] struct {
	// Name is the part label. Rows may share one, which is then down if any of
	// them is. A row named status has no health of its own.
	Name string
	// Optional must be set for every part that came after the first release. It is
	// skipped if the token may not read it, or if Fetch fails with errUnsupported.
	Optional bool
	// Every is the period. That of a guest part grows to a second for each guest.
	Every   time.Duration
	Keep    keep
	Lane    poll.Lane
	Timeout time.Duration // if the lane's is too short

	// When says whether to ask, given the last snapshot. Nil means always.
	When func(*proxmox.Cluster, *O) bool
	// Unlocks says that the When of another row looks at this one's value.
	Unlocks bool

	// Fetch makes the calls, one after another. It must not change last, which is
	// its previous good result.
	Fetch func(ctx context.Context, q request, last T) (T, error)
	// Apply puts the value into each snapshot, where it is shared and never changed.
	Apply func(*O, T)
	// ApplyToCluster stands in for Apply if the value is about more than its object.
	ApplyToCluster func(*proxmox.Facts, *O, T)
	// Missing, if set, is called when there is no value; pending until the first try.
	Missing func(o *O, pending bool)
}

// keep says how long a value stands.
type keep uint8

const (
	// The default, for a setting, stands for five periods, or until a try fails.
	_ keep = iota
	// A reading stands for the sample age limit, or until a try fails. It is
	// fetched twice in that time, if Every is longer.
	reading
	// Identity stands as long as its object, above all when its host is down.
	identity
)

// request is what a Fetch works with.
type request struct {
	endpoint
	reader *reader
	part   string
	// incomplete is set when the result lacks a row or value that was skipped.
	incomplete *bool
	// digest is set by a good lookup whose result depends on nothing but the guest's config file.
	digest *digest
	// From the last snapshot. Host is nil for a cluster part, and guest for a host part too.
	cluster *proxmox.Cluster
	host    *proxmox.Host
	guest   *proxmox.Guest
}

func (q request) hostPath(rest string) string { return "/nodes/" + url.PathEscape(q.host.Name) + rest }

func (q request) guestPath(rest string) string {
	return q.hostPath(fmt.Sprintf("/%s/%d%s", q.guest.Kind, q.guest.VMID, rest))
}

// declaration is a part, whatever the type of its value.
type declaration[O any] interface{ row() *row[O] }

// row is a part in use by one reader.
type row[O any] struct {
	rowHealth
	every, timeout time.Duration
	keep           keep
	lane           poll.Lane
	when           func(*proxmox.Cluster, *O) bool
	missing        func(*O, bool)
	newValue       func() value[O]
}

// value is the last good result of a part for one object.
type value[O any] interface {
	// fetch returns a function that stores the result.
	fetch(context.Context, request) (store func(), err error)
	apply(*proxmox.Facts, *O)
}

func (p *part[O, T]) row() *row[O] {
	return &row[O]{
		rowHealth: rowHealth{name: p.Name, optional: p.Optional, unlocks: p.Unlocks},
		every:     p.Every, timeout: p.Timeout, keep: p.Keep, lane: p.Lane, when: p.When, missing: p.Missing,
		newValue: func() value[O] { return &cached[O, T]{part: p} },
	}
}

type cached[O, T any] struct {
	part  *part[O, T]
	value T
}

func (c *cached[O, T]) fetch(ctx context.Context, q request) (func(), error) {
	value, err := c.part.Fetch(ctx, q, c.value)
	return func() { c.value = value }, err
}

func (c *cached[O, T]) apply(f *proxmox.Facts, o *O) {
	switch {
	case c.part.Apply != nil:
		c.part.Apply(o, c.value)
	case c.part.ApplyToCluster != nil:
		c.part.ApplyToCluster(f, o, c.value)
	}
}

// lifetimes is how many periods a setting outlives its lookup.
const lifetimes = 5

// pace returns how often the row is looked up, and how long its value stands.
func (r *row[O]) pace(options proxmox.Options, minPeriod time.Duration) (period, lifetime time.Duration) {
	period = max(r.every, minPeriod)
	if limit := options.MaxSampleAge; r.keep == reading && limit > 0 {
		period = max(min(r.every, limit/2), 2*time.Second, minPeriod)
		return period, max(limit, 2*period)
	}
	return period, lifetimes * period
}
