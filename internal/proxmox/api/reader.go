// Package api reads a Proxmox cluster through its REST API. A snapshot costs at
// most four calls; whatever takes a call for each host or guest is looked up in
// the background.
package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// minReadTime outlasts a short scrape, so that a 401, which Proxmox holds back
// for 3 s, reaches the log.
const minReadTime = 5 * time.Second

// Likely returns a test for the guests whose configs should be looked up first.
type Likely func() func(*proxmox.Guest) bool

// Reader is a Proxmox source that asks the API on each snapshot.
type Reader struct {
	*proxmox.Source
	access  Access
	options proxmox.Options
	likely  Likely
	client  *http.Client
	tracker *health.Tracker

	// Only Read uses these, and reads never overlap.
	requested              map[string]string
	hadGuests, hadStorages bool

	mu            sync.Mutex
	current       endpoint // the one that answered last
	lastRead      time.Time
	clusterName   string
	endpointHosts map[string]string
	cache         cache
}

// New returns a Reader. It connects to nothing yet.
func New(access Access, options proxmox.Options, likely Likely) (*Reader, error) {
	client, err := newHTTPClient(access)
	if err != nil {
		return nil, err
	}
	r := &Reader{
		access: access, options: options, likely: likely, client: client,
		tracker:       health.NewTracker(options.Logger, options.Now, proxmox.Specs(options.Parts)),
		endpointHosts: map[string]string{},
	}
	r.Source = proxmox.NewSource(r, r.tracker, options.Name, access.URLs[0].Hostname())
	r.initCache()
	return r, nil
}

// Late implements proxmox.Reader.
func (r *Reader) Late() *health.Error {
	return health.Errorf(health.Timeout, fixSlow, "no endpoint of %s answered within the scrape's deadline", r.access.URLs[0].Host)
}

// Read implements proxmox.Reader.
func (r *Reader) Read(ctx context.Context, budget time.Duration) (*proxmox.Facts, error) {
	// A little is held back, so that what did arrive still reaches the scrape.
	budget -= budget / 20
	optional, cancelOptional := context.WithTimeout(ctx, budget)
	defer cancelOptional()
	ctx, cancel := context.WithTimeout(ctx, max(budget, minReadTime))
	defer cancel()

	endpoints, err := r.endpoints()
	if err != nil {
		return nil, err
	}
	chosen, err := r.chooseEndpoint(ctx, endpoints, budget)
	if err != nil {
		return nil, err
	}
	res, err := r.readResources(ctx, endpoints, chosen, budget)
	if err != nil {
		return nil, err
	}
	calls, err := r.checkSight(ctx, res)
	if err != nil {
		return nil, err
	}
	if r.options.Wants(proxmox.PartHA) {
		res.facts.HAFacts, err = r.readHA(optional, res.endpoint, 2-calls)
		r.tracker.Record(proxmox.PartHA, err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = res.endpoint
	res.facts.EndpointHosts = maps.Clone(r.endpointHosts)
	r.merge(res.facts)
	return res.facts, nil
}

// endpoints returns the endpoints, from the one that answered last.
func (r *Reader) endpoints() ([]endpoint, error) {
	r.mu.Lock()
	r.lastRead = r.options.Now()
	first := r.current.url
	r.mu.Unlock()

	token, err := r.access.token()
	if err != nil {
		return nil, err
	}
	var endpoints []endpoint
	for _, u := range r.access.URLs {
		endpoints = append(endpoints, endpoint{client: r.client, url: u, token: token})
	}
	return startingWith(endpoints, first), nil
}

// checkSight fails if the token cannot see the guests. It asks for the token's
// permissions, at the cost of one call, only when the last answer is in doubt.
func (r *Reader) checkSight(ctx context.Context, res *resources) (calls int, err error) {
	e, f := res.endpoint, res.facts
	hasGuests, hasStorages := len(f.Guests) > 0, len(f.Storages) > 0
	r.mu.Lock()
	can := r.cache.privileges
	r.mu.Unlock()

	if !can.seesGuests(hasGuests) || e.token != r.current.token || r.hadGuests != hasGuests || r.hadStorages != hasStorages {
		if can, err = getPrivileges(ctx, e); err != nil {
			return 1, err
		}
		calls, r.hadGuests, r.hadStorages = 1, hasGuests, hasStorages
		r.mu.Lock()
		r.cache.privileges = can
		r.mu.Unlock()
	}
	if err := e.lacks(can.seesGuests(hasGuests), "VM.Audit", "guests"); err != nil {
		return calls, err
	}
	r.tracker.Record(proxmox.PartStorage, e.lacks(can.storages || hasStorages, "Datastore.Audit", "storages"))
	inPool := slices.ContainsFunc(f.Guests, func(g proxmox.Guest) bool { return g.Pool != "" })
	f.PoolsKnown = r.tracker.Record(proxmox.PartPools, e.lacks(can.pools || inPool, "Pool.Audit", "pools"))
	return calls, nil
}
