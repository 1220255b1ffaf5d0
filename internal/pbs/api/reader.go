// Package api reads a Proxmox Backup Server through its REST API. Every call is
// made in the background, so a snapshot costs the server nothing.
package api

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
)

// followPeriod is how often the reader asks which namespaces are wanted.
const followPeriod = 10 * time.Second

// Options are the settings of a reader.
type Options struct {
	Name string // the pbs_server label
	// Wanted returns the namespaces whose backups are to be listed. It may call Identity.
	Wanted func() []pbs.Namespace
	Logger *slog.Logger
	Now    func() time.Time
}

// Source reads one server. It is safe for concurrent use.
type Source struct {
	access    Access
	options   Options
	client    *http.Client
	tracker   *health.Tracker
	scheduler *poll.Scheduler

	mu          sync.Mutex
	fingerprint string
	restUntil   time.Time // no listing starts before this
	status      *lookup[status]
	jobs        []*lookup[jobList] // one for each row of jobTable
	namespaces  map[pbs.Namespace]*namespace
}

// New returns a source that asks the API. It connects to nothing yet.
func New(access Access, options Options) (*Source, error) {
	s := &Source{access: access, options: options, fingerprint: access.Fingerprint, namespaces: map[pbs.Namespace]*namespace{}}
	settings := rest.TLS{CAFile: access.CAFile, Accepted: s.sawCertificate}
	if access.Fingerprint != "" {
		settings.Fingerprints = []string{access.Fingerprint}
	}
	var err error
	s.client, err = rest.NewClient(settings)
	if err != nil {
		return nil, fmt.Errorf("%w; give a PEM file, or pin the certificate with its fingerprint", err)
	}
	var specs []health.Spec
	for _, name := range pbs.Parts() {
		specs = append(specs, health.Spec{Name: name})
	}
	s.tracker = health.NewTracker(options.Logger, options.Now, specs)
	s.scheduler = poll.New(s.offers, options.Now)
	s.status = newLookup(s, statusRow())
	for _, r := range s.jobTable() {
		s.jobs = append(s.jobs, newLookup(s, r))
	}
	return s, nil
}

func (s *Source) sawCertificate(fingerprint string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fingerprint = fingerprint
}

// Identity returns what a Proxmox storage can know the server by.
func (s *Source) Identity() pbs.Identity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return pbs.Identity{Host: s.access.URL.Hostname(), Port: cmp.Or(s.access.URL.Port(), "443"), Fingerprint: s.fingerprint}
}

// Run makes the lookups until ctx ends.
func (s *Source) Run(ctx context.Context) {
	defer s.client.CloseIdleConnections()
	var scheduler sync.WaitGroup
	defer scheduler.Wait()
	scheduler.Go(func() { s.scheduler.Run(ctx) })
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(followPeriod):
			s.follow()
		}
	}
}

// follow makes the listings follow the namespaces that are wanted.
func (s *Source) follow() {
	wanted := s.options.Wanted()
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.namespaces {
		if !slices.Contains(wanted, name) {
			delete(s.namespaces, name)
			s.scheduler.OffersChanged()
		}
	}
	for _, name := range wanted {
		if s.namespaces[name] == nil {
			s.namespaces[name] = s.newNamespace(name)
			s.scheduler.OffersChanged()
		}
	}
}

// Progress says how far the source has come since it started.
func (s *Source) Progress() health.Progress {
	s.follow()
	s.mu.Lock()
	defer s.mu.Unlock()
	progress := health.Progress{Tried: s.status.tried}
	for l := range s.wanted {
		if !l.tried {
			progress.Pending++
		}
	}
	return progress
}

// wanted yields the lookups that can be made, in the order of their need. The caller holds s.mu.
func (s *Source) wanted(yield func(*lookupState) bool) {
	if !yield(&s.status.lookupState) || !s.status.works() {
		return
	}
	jobsTried := true
	for _, l := range s.jobs {
		jobsTried = jobsTried && l.tried
		if !yield(&l.lookupState) {
			return
		}
	}
	// Only the jobs tell the server's own name, without which a copied verification cannot be told from its own.
	if !jobsTried {
		return
	}
	for _, n := range s.namespaces {
		if s.status.value.canList(n.Namespace) && !n.wanted(yield) {
			return
		}
	}
}

// offers yields every lookup that is wanted.
func (s *Source) offers(yield func(poll.Offer) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	resting := s.options.Now().Before(s.restUntil)
	for l := range s.wanted {
		if resting && l.job.Lane == poll.Slow {
			continue
		}
		if !yield(poll.Offer{Job: &l.job, Every: l.every, Revision: l.revision, Rank: l.rank}) {
			return
		}
	}
}

// Snapshot returns what is known, and makes no call.
func (s *Source) Snapshot() *pbs.Snapshot {
	s.follow()
	snapshot := &pbs.Snapshot{Name: s.options.Name, Identity: s.Identity()}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.options.Now()
	snapshot.Parts = s.parts(now)
	if !s.status.stands(now) {
		return snapshot
	}
	server := &pbs.Server{Datastores: s.status.value.datastores, Missing: s.status.value.missing, Listings: map[pbs.Namespace]*pbs.Listing{}}
	for _, l := range s.jobs {
		if l.stands(now) {
			server.Jobs = append(server.Jobs, l.value.jobs...)
		}
	}
	for name, n := range s.namespaces {
		if s.status.value.canList(name) && n.list.stands(now) {
			server.Listings[name] = n.listing(now)
		}
	}
	snapshot.Server = server
	return snapshot
}
