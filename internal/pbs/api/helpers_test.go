package api

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
)

// direct hands requests to a handler with no network between, so that a test can run on a fake clock.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	d.ServeHTTP(reply, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return reply.Result(), nil
}

func mainRoot() pbs.Namespace { return pbs.Namespace{Datastore: "main"} }

func newDirect(t testing.TB, server http.Handler, wanted ...pbs.Namespace) *Source {
	t.Helper()
	s, err := New(Access{URL: &url.URL{Scheme: "https", Host: "pbs.invalid"}, Token: pbstest.Token}, Options{
		Wanted: func() []pbs.Namespace { return wanted }, Logger: slog.New(slog.DiscardHandler), Now: time.Now,
	})
	if err != nil {
		t.Fatal(err)
	}
	s.client = &http.Client{Transport: direct{server}}
	return s
}

// run reads the root namespace of the datastore main until the test ends.
func run(t *testing.T, server http.Handler) *Source {
	t.Helper()
	s := newDirect(t, server, mainRoot())
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	go s.Run(ctx)
	return s
}

// load makes every lookup once, with no scheduler to pace them.
func load(ctx context.Context, s *Source) *pbs.Snapshot {
	for s.Progress().Pending > 0 {
		var untried []*lookupState
		for l := range s.wanted {
			if !l.tried {
				untried = append(untried, l)
			}
		}
		for _, l := range untried {
			l.job.Task.Done(ctx, l.job.Task.Call(ctx))
		}
	}
	return s.Snapshot()
}

// fill gives guests, from VMID 100 on, one verified backup for each of so many days before now.
func fill(s *pbstest.State, guests, days int) {
	now := time.Now().Unix()
	for vmid := 100; vmid < 100+guests; vmid++ {
		for day := range int64(days) {
			s.Backups = append(s.Backups, pbstest.Backup{Datastore: "main", VMID: vmid, Time: now - (day+1)*86400, Verified: "ok"})
		}
	}
}

func groupOf(s *pbs.Snapshot, vmid int) pbs.Group {
	if s.Server == nil || s.Server.Listings[mainRoot()] == nil {
		return pbs.Group{}
	}
	return s.Server.Listings[mainRoot()].Groups[pbs.GroupID{Type: pbs.VM, VMID: vmid}]
}
