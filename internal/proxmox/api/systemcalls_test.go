package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// callsInAnHour returns the paths that are asked for in an hour with a scrape every 30 s.
// It runs each lookup at its period by itself, as the scheduler's rate limit would take minutes.
func callsInAnHour(t *testing.T, c *pvetest.Cluster, enabled func(collector string) bool) []string {
	t.Helper()
	now := time.Now()
	c.Time = now.Unix()
	server := pvetest.NewServer(t, c)
	u, _ := url.Parse(server.URL(c.Hosts[0].Name))

	// A row is the only way to the reader.
	readers := make(chan *reader, 1)
	rows := parts()
	rows.cluster = slices.Insert(rows.cluster, 0, declaration[proxmox.Facts](&clusterPart[bool]{
		Name: proxmox.PartStatus, Every: 24 * time.Hour,
		Fetch: func(_ context.Context, q request, told bool) (bool, error) {
			if !told {
				readers <- q.reader
			}
			return true, nil
		},
	}))
	source, err := newSource(Access{URLs: []*url.URL{u}, Token: pvetest.Token, CAFile: server.CAFile}, proxmox.Options{
		Parts: collector.New(enabled, time.Now).Needs().Proxmox, MaxSampleAge: 2 * time.Minute,
		Logger: slog.New(slog.DiscardHandler), Now: func() time.Time { return now },
	}, func(*proxmox.Cluster) func(*proxmox.Guest) proxmox.Likelihood {
		return func(*proxmox.Guest) proxmox.Likelihood { return 0 }
	}, rows)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { source.Run(ctx) })
	r := <-readers
	stop()
	running.Wait()
	defer r.client.CloseIdleConnections()

	last := map[*poll.Job]time.Time{}
	const warmUp, steps = 2, 120
	for step := range warmUp + steps {
		if step == warmUp {
			server.Calls()
		}
		now = now.Add(30 * time.Second)
		server.Update(func(s *pvetest.State) { s.Time = now.Unix() })
		source.Snapshot(t.Context())
		for _, o := range slices.Collect(r.offers) {
			if now.Sub(last[o.Job]) < o.Every {
				continue
			}
			last[o.Job] = now
			if err := o.Job.Task.Call(t.Context()); o.Job.Task.Done(t.Context(), err) != poll.Succeeded {
				t.Fatal(err)
			}
		}
	}
	return server.Calls()
}

// The docs round up, by at most a tenth.
func TestCallsAnHourAreAsDocumented(t *testing.T) {
	t.Parallel()
	docs, err := os.ReadFile("../../../docs/health.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := func(row string, calls []string, counts func(path string) bool) {
		t.Helper()
		n := len(slices.DeleteFunc(slices.Clone(calls), func(path string) bool { return !counts(path) }))
		match := regexp.MustCompile(`\| ` + regexp.QuoteMeta(row) + `[^|]*\| ([\d,]+) \|`).FindSubmatch(docs)
		if match == nil {
			t.Errorf("docs/health.md has no row %q; it would say %d", row, n)
		} else if said, _ := strconv.Atoi(strings.ReplaceAll(string(match[1]), ",", "")); n > said || 10*said > 11*n {
			t.Errorf("%s: docs/health.md says %d, and %d were counted", row, said, n)
		}
	}
	all := func(string) bool { return true }

	alone := pvetest.Large(1, 50)
	alone.Name = ""
	documented("A standalone host", callsInAnHour(t, alone, collector.OnByDefault), all)

	cluster := pvetest.Large(3, 150)
	cluster.Health = pvetest.Health{Ceph: pvetest.NewCeph("pve00", "pve01", "pve02"), Agents: map[int][]pvetest.Filesystem{}}
	for i := range cluster.Guests {
		cluster.Guests[i].Config, cluster.Health.Agents[cluster.Guests[i].VMID] = map[string]string{"agent": "1"}, nil
	}
	calls := callsInAnHour(t, cluster, all)
	isAgent := func(path string) bool { return strings.Contains(path, "/agent/") }
	onPeer := func(path string) bool {
		return strings.HasPrefix(path, fmt.Sprint("/nodes/", cluster.Hosts[1].Name, "/"))
	}
	documented("One of three", calls, func(path string) bool { return onPeer(path) && !isAgent(path) })
	documented("The endpoint", calls, func(path string) bool { return !isAgent(path) })
	documented("Of each host's, for `system`", calls, func(path string) bool {
		return onPeer(path) && regexp.MustCompile(`/(apt|certificates|services|time|disks)`).MatchString(path)
	})
	documented("Of the endpoint's, for `ceph`", calls, func(path string) bool { return strings.Contains(path, "/ceph/") })
	documented("More for each host with `agent`", calls, func(path string) bool { return onPeer(path) && isAgent(path) })
}

func TestDeadAgentIsAskedLessOften(t *testing.T) {
	t.Parallel()
	c := pvetest.Large(1, 1)
	c.Guests[0].Config = map[string]string{"agent": "1"}
	calls := callsInAnHour(t, c, func(name string) bool { return name == "agent" })
	if n := len(slices.DeleteFunc(calls, func(path string) bool { return !strings.Contains(path, "/agent/") })); n < 1 || n > 3 {
		t.Errorf("it was asked %d times in six rounds", n)
	}
}
