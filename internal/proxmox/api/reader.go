// Package api reads a Proxmox cluster through its REST API. A snapshot costs at
// most four calls; whatever takes a call for each host or guest is a row of
// table.go, and is looked up in the background.
package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/source"
)

// Likely returns a test for the guests whose configs should be looked up first.
type Likely func(*proxmox.Cluster) func(*proxmox.Guest) proxmox.Likelihood

// reader asks the API on each snapshot.
type reader struct {
	access    Access
	options   proxmox.Options
	likely    Likely
	client    *http.Client
	tracker   *health.Tracker
	scheduler *poll.Scheduler
	refresh   func(context.Context) *proxmox.Snapshot // set before the first lookup

	mu         sync.Mutex
	current    endpoint // the one that answered last
	lastRead   time.Time
	views      []*view // of the read under way, by endpoint; nil until one has the resources
	identity   clusterIdentity
	privileges checkedPrivileges
	requested  haResources // as last read
	background
}

// New returns a source that asks the API. It connects to nothing yet.
func New(access Access, options proxmox.Options, likely Likely) (*source.Source, error) {
	r, err := newReader(access, options, likely, parts())
	if err != nil {
		return nil, err
	}
	return r.source(), nil
}

func newReader(access Access, options proxmox.Options, likely Likely, t table) (*reader, error) {
	client, err := newHTTPClient(access)
	if err != nil {
		return nil, err
	}
	r := &reader{access: access, options: options, likely: likely, client: client}
	r.identity.endpointHosts, r.unlockTried = map[string]string{}, make(chan struct{}, 1)
	r.clusterRows, r.hostRows, r.guestRows = newScope(r, t.cluster), newScope(r, t.host), newScope(r, t.guest)
	r.whole, r.hosts, r.guests = r.clusterRows.newObject(r), map[string]*object[proxmox.Host]{}, map[int]*guestObject{}
	r.tracker, r.scheduler = r.newTracker(), poll.New(r.offers, options.Now)
	return r, nil
}

func (r *reader) source() *source.Source {
	return source.New(r, r.tracker, r.options, r.access.URLs[0].Hostname())
}

// Read implements source.Reader.
func (r *reader) Read(ctx context.Context, budget time.Duration) (*proxmox.Facts, error) {
	endpoints, err := r.endpoints()
	if err != nil {
		return nil, err
	}
	release, err := r.scheduler.Reserve(ctx)
	if err != nil {
		return nil, r.timedOut()
	}
	defer release()
	v, err := r.readAny(ctx, endpoints, budget)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.views = nil
	if err != nil {
		return nil, err
	}
	return r.complete(v, v.facts), nil
}

// Late implements source.Reader. Only HA can be missing from what it returns. The caller holds r.mu.
func (r *reader) Late() (*proxmox.Facts, error) {
	v := bestView(r.views)
	if v == nil {
		return nil, r.timedOut()
	}
	return r.complete(v, clone(v.facts)), nil
}

func (r *reader) timedOut() error {
	return health.Errorf(health.Timeout, fixSlow, "no endpoint of %s answered within the scrape's deadline", r.access.URLs[0].Host)
}

// clone copies all that Merge and the Source change in place.
func clone(f *proxmox.Facts) *proxmox.Facts {
	c := *f
	c.Hosts, c.Guests, c.Storages = slices.Clone(f.Hosts), slices.Clone(f.Guests), slices.Clone(f.Storages)
	return &c
}

// complete adds to the view's facts all else that the read has found, and sorts them. The caller holds r.mu.
func (r *reader) complete(v *view, f *proxmox.Facts) *proxmox.Facts {
	r.current = v.endpoint
	f.EndpointHosts = maps.Clone(r.identity.endpointHosts)
	r.recordPrivileges(v, f)
	f.HAFacts = v.ha
	r.tracker.Record(proxmox.PartHA, v.haFailure)
	r.tracker.SetIncomplete(proxmox.PartHA, v.haIncomplete)
	r.tracker.SetIncomplete(proxmox.PartStatus, v.incomplete)
	if v.corosyncDead {
		f.LoseContact()
	}
	f.Sort()
	return f
}

// endpoints returns the endpoints, from the one that answered last.
func (r *reader) endpoints() ([]endpoint, error) {
	r.mu.Lock()
	r.lastRead = r.options.Now()
	first := max(0, slices.Index(r.access.URLs, r.current.url))
	r.mu.Unlock()

	token, err := r.access.token()
	if err != nil {
		return nil, err
	}
	var endpoints []endpoint
	for _, u := range slices.Concat(r.access.URLs[first:], r.access.URLs[:first]) {
		endpoints = append(endpoints, endpoint{client: r.client, url: u, token: token, ownCA: r.access.CAFile != ""})
	}
	return endpoints, nil
}
