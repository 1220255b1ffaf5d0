package api

import (
	"context"
	"log/slog"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

func TestOptionalRowsAreSkippedOnlyIfDeniedOrLacking(t *testing.T) {
	failsOn := func(name string, err error, hosts ...string) *hostPart[string] {
		return &hostPart[string]{
			Name: name, Optional: true, Every: time.Minute, Lane: poll.Slow,
			Fetch: func(_ context.Context, q request, _ string) (string, error) {
				if len(hosts) == 0 || hosts[0] == q.host.Name {
					return "", err
				}
				return name, nil
			},
			Apply: func(h *proxmox.Host, value string) { h.Level = value },
		}
	}
	broken := health.Errorf(health.Server, "mend it", "broken")
	rows := table{host: []declaration[proxmox.Host]{
		failsOn("two rows", nil),
		failsOn("two rows", broken),
		failsOn("denied", health.Errorf(health.Permission, "grant it", "denied")),
		failsOn("lacking", errUnsupported),
		failsOn("broken", broken),
		failsOn("lacking on one", errUnsupported, "pve1"),
	}}

	server := pvetest.NewServer(t, pvetest.Small())
	u, _ := url.Parse(server.URL("pve1"))
	r, err := newReader(Access{URLs: []*url.URL{u}, Token: pvetest.Token, CAFile: server.CAFile}, proxmox.Options{
		Parts:  []string{proxmox.PartStatus, "two rows", "denied", "lacking", "broken", "lacking on one"},
		Logger: slog.New(slog.DiscardHandler), Now: time.Now,
	}, nil, rows)
	if err != nil {
		t.Fatal(err)
	}
	source := r.source()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { source.Run(t.Context()) })
	for deadline := time.Now().Add(time.Minute); !source.Progress().Loaded(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still loading: %+v", source.Progress())
		}
	}

	snapshot, got := source.Snapshot(t.Context()), map[string]string{}
	for _, p := range snapshot.Parts {
		got[p.Name] = map[bool]string{true: "up", false: "down"}[p.Up]
	}
	for _, p := range snapshot.Skipped {
		got[p.Name] += p.Reason()
	}
	want := map[string]string{"status": "up", "two rows": "down", "denied": "permission", "lacking": "unsupported", "broken": "down", "lacking on one": "up"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if hosts := snapshot.Cluster.Hosts; hosts[0].Level != "" || hosts[1].Level != "lacking on one" {
		t.Errorf("the values are %q and %q", hosts[0].Level, hosts[1].Level)
	}
}
