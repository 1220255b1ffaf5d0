package api

import (
	"log/slog"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/source"
)

// stepper runs a reader's lookups without the scheduler, on a clock of its own, so that an hour takes no real time.
type stepper struct {
	t        *testing.T
	server   *pvetest.Server
	source   *source.Source
	reader   *reader
	now      time.Time
	tried    map[*poll.Job]try
	failures int
	onClock  func() // if set, it is called whenever the clock is read
}

type try struct {
	at       time.Time
	revision uint64
}

func newStepper(t *testing.T, server *pvetest.Server, now time.Time, enabled func(collector string) bool) *stepper {
	t.Helper()
	s := &stepper{t: t, server: server, now: now, tried: map[*poll.Job]try{}}
	var host string
	server.Update(func(state *pvetest.State) {
		host = state.Hosts[0].Name
		state.Time = now.Unix()
	})
	u, _ := url.Parse(server.URL(host))
	options := proxmox.Options{
		Parts: collector.New(enabled, time.Now).Needs().Proxmox, MaxSampleAge: 2 * time.Minute,
		Logger: slog.New(slog.DiscardHandler), Now: s.clock,
	}
	noNodes := func(*proxmox.Cluster) func(*proxmox.Guest) proxmox.Likelihood {
		return func(*proxmox.Guest) proxmox.Likelihood { return proxmox.NoNode }
	}
	var err error
	s.reader, err = newReader(Access{URLs: []*url.URL{u}, Token: pvetest.Token, CAFile: server.CAFile}, options, noNodes, parts())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.reader.client.CloseIdleConnections)
	s.source = s.reader.source()
	s.reader.refresh = s.source.Snapshot
	return s
}

func (s *stepper) clock() time.Time {
	if s.onClock != nil {
		s.onClock()
	}
	return s.now
}

// read is a scrape's read.
func (s *stepper) read() *proxmox.Cluster { return s.source.Snapshot(s.t.Context()).Cluster }

// step puts the clock forward, reads the cluster, and makes the lookups that are due until none is.
func (s *stepper) step(d time.Duration) {
	s.now = s.now.Add(d)
	s.server.Update(func(state *pvetest.State) { state.Time = s.now.Unix() })
	s.read()
	for more := true; more; {
		more = false
		for _, o := range slices.Collect(s.reader.offers) {
			if last := s.tried[o.Job]; s.now.Sub(last.at) < o.Every && last.revision == o.Revision {
				continue
			}
			more = true
			s.tried[o.Job] = try{s.now, o.Revision}
			if o.Job.Task.Done(s.t.Context(), o.Job.Task.Call(s.t.Context())) != poll.Succeeded {
				s.failures++
			}
		}
	}
}
