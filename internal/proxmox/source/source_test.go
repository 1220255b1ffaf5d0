package source

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// slowReader returns, 2 s later, the cluster's name as it was when the read began.
type slowReader struct {
	sync.Mutex
	name atomic.Pointer[string]
	poll func(refresh func(context.Context) *proxmox.Snapshot)
}

func (r *slowReader) Read(context.Context, time.Duration) (*proxmox.Facts, error) {
	facts := &proxmox.Facts{Cluster: proxmox.Cluster{Name: *r.name.Load()}}
	time.Sleep(2 * time.Second)
	return facts, nil
}

func (r *slowReader) Poll(_ context.Context, refresh func(context.Context) *proxmox.Snapshot) {
	r.poll(refresh)
}

func (*slowReader) Late() (*proxmox.Facts, error) { return nil, context.DeadlineExceeded }
func (*slowReader) Pending() int                  { return 0 }
func (*slowReader) Merge(*proxmox.Facts)          {}
func (*slowReader) Follow(*proxmox.Cluster)       {}

func TestPollerIsNotGivenAReadFromBeforeItAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader := &slowReader{}
		options := proxmox.Options{Logger: slog.New(slog.DiscardHandler), Now: time.Now}
		source := New(reader, health.NewTracker(options.Logger, options.Now, []health.Spec{{Name: proxmox.PartStatus}}), options, "")
		var got string
		reader.name.Store(new("before"))
		reader.poll = func(refresh func(context.Context) *proxmox.Snapshot) {
			go source.Snapshot(t.Context())
			time.Sleep(time.Second)
			reader.name.Store(new("after"))
			got = refresh(t.Context()).Name
		}
		source.Run(t.Context())
		if got != "after" {
			t.Errorf("the poller saw the cluster as it was %q the change", got)
		}
	})
}
