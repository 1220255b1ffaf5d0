package api_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestBackgroundReadings(t *testing.T) {
	t.Parallel()
	e := stacktest.Start(t, stacktest.API(pvetest.NewServer(t, pvetest.Small()), "pve1"))
	text := e.Text(t, time.Minute)
	e.Scrape(t).Want(t, `
		host_version_info{pve_host="pve2",version="9.1.4",release="9.1"} 1
		host_subscription_state{pve_host="pve3",state="active"} 1
		host_subscription_next_due_timestamp_seconds{pve_host="pve1"} 1893456000
		replication_consecutive_failures 0
		replication_last_sync_timestamp_seconds 1700009000
		cluster_guest_configs_pending 0`)
	for _, secret := range []string{pvetest.Secret, pvetest.Password, pvetest.SubscriptionKey} {
		if strings.Contains(text+e.Log(), secret) {
			t.Errorf("%s got out", secret)
		}
	}
}

func TestOfflineHostIsNotAskedAndKeepsItsGuestsIdentity(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	server.Update(func(s *pvetest.State) {
		s.Host("pve3").Offline, s.Host("pve3").Silent, s.Guest(101).Protection = true, true, true
		s.Time = time.Now().Add(time.Hour).Unix()
	})
	e.Scrape(t)
	server.Calls()
	e.Advance(time.Hour)
	e.Await(t, `
		guest_protected{vmid="101"} 1
		host_subscription_state{pve_host="pve2"} 1
		guest_info{vmid="103",name="cp3",pve_host="pve3"} 1
		guest_info{vmid="900",template="true"} 1
		guest_expected_running{vmid="103"} 1
		guest_snapshots{vmid="103"} absent
		host_pressure_ratio{pve_host="pve3"} absent`)
	if calls := server.Calls(); count(calls, "/nodes/pve3") > 0 {
		t.Errorf("asked the offline host: %v", calls)
	}

	server.Update(func(s *pvetest.State) { s.RemoveGuest(103) })
	e.Scrape(t).Want(t, `guest_*{vmid="103"} absent`)
}

func TestOldReadingsAreWithdrawn(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	server.Update(func(s *pvetest.State) {
		s.Time = time.Now().Add(3 * time.Minute).Unix()
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			slow := strings.Contains(r.URL.Path, "/nodes/") || strings.HasSuffix(r.URL.Path, "/export")
			if slow {
				hang(w, r)
			}
			return slow
		}
	})
	e.Advance(3 * time.Minute)
	e.Scrape(t).Want(t, `
		host_pressure_ratio absent
		guest_pressure_ratio absent
		host_load1 absent
		source_up{part="metrics"} 0
		source_up{part="host_pressure"} 0
		host_cpu_usage_cores{pve_host="pve1"} 2`)
}

func TestUnreachableHostCostsOnlyItsOwnSeries(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	// The refusal takes seconds at a real host, so a second call is under way before the first has failed.
	var asked atomic.Int32
	askedTwice := make(chan struct{})
	breakAt(server, "", "/nodes/pve2/", func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) == 2 {
			close(askedTwice)
		}
		select {
		case <-askedTwice:
			pvetest.Refuse(w, 595, "No route to host")
		case <-r.Context().Done():
		}
	})
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	e.Scrape(t).Want(t, `
		source_up{part="status"} 1
		source_up{part="config"} 1
		source_up{part="host_pressure"} 1
		source_errors_total{part="host_pressure",reason="unreachable"} 1
		host_pressure_ratio{pve_host="pve2"} absent
		host_pressure_ratio{pve_host="pve3"} present
		guest_onboot{vmid="102"} absent`)
	if n := asked.Load(); n != 2 {
		t.Errorf("a host that does not answer was asked %d times, want only the two calls from before its refusal", n)
	}
}

// startWithoutExport reads a version whose API gives no sample times.
func startWithoutExport(t *testing.T) (*pvetest.Server, *stacktest.Exporter) {
	t.Helper()
	cluster := pvetest.Small()
	cluster.Time = time.Now().Unix()
	server := pvetest.NewServer(t, cluster)
	breakAt(server, "", "/export", refuse(501, "Method not implemented"))
	return server, stacktest.Start(t, stacktest.API(server, "pve1"))
}

func TestOlderVersionHasNoExportYetShowsAStall(t *testing.T) {
	t.Parallel()
	server, e := startWithoutExport(t)
	e.Scrape(t).Want(t, "source_up{part=\"metrics\"} absent\n guest_running{vmid=\"102\"} 1")

	server.Update(func(s *pvetest.State) { s.Time, s.Host("pve2").Age = s.Time+150, 150 })
	e.Advance(150 * time.Second)
	e.Scrape(t).Want(t, "guest_state{vmid=\"102\",state=\"unknown\"} 1\n guest_running{vmid=\"101\"} 1")
}

func TestStallThatBeganWhileNobodyReadShowsAtOnce(t *testing.T) {
	t.Parallel()
	server, e := startWithoutExport(t)
	e.Scrape(t).Want(t, `guest_running{vmid="102"} 1`)

	// pve2 wrote for 30 s more, so its sample is new to the exporter, and 170 s old.
	server.Update(func(s *pvetest.State) { s.Time, s.Host("pve2").Age = s.Time+200, 170 })
	e.Advance(200 * time.Second)
	e.Scrape(t).Want(t, "guest_state{vmid=\"102\",state=\"unknown\"} 1\n guest_running{vmid=\"101\"} 1")

	server.Update(func(s *pvetest.State) { s.Time, s.Host("pve2").Age = s.Time+200, 0 })
	e.Advance(200 * time.Second)
	e.Scrape(t).Want(t, `guest_running{vmid="102"} 1`)
}

func TestFailedConfigIsTriedAgain(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Large(1, 200))
	breakAt(server, "", "/1000/config", refuse(500, "Configuration file does not exist"))
	e := stacktest.Launch(t, stacktest.API(server, "pve00"))
	e.Await(t, `source_errors_total{part="config",reason="server"} 1`)
	server.Update(func(s *pvetest.State) { s.Fault = nil })
	e.Advance(30 * time.Second)
	e.Await(t, "cluster_guest_configs_pending 0\n guest_onboot{vmid=\"1000\"} 1")
}

func TestLikelyGuestsAreLookedUpFirst(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Large(2, 3000))
	// At 20 configs a second, the test has ended long before the last is read.
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/config") {
				time.Sleep(25 * time.Millisecond)
			}
			return false
		}
	})
	c := stacktest.API(server, "pve00")
	node := func(name, uuid string) string {
		return `{"kind":"Node","metadata":{"name":"` + name + `"},"status":{"nodeInfo":{"systemUUID":"` + uuid + `"}}}`
	}
	// The second node has the name of one VM and the UUID of another.
	dump := node("vm-2990", pvetest.UUID(3990)) + node("vm-2991", pvetest.UUID(3000))
	c.Kubernetes = []config.Kubernetes{{Dumps: config.List{"nodes.json"}, FS: stacktest.Files(map[string]string{"nodes.json": dump})}}
	stacktest.Launch(t, c).Await(t, `
		placement_info{node="vm-2990",vmid="3990",method="uuid"} 1
		placement_unmatched{node="vm-2991",reason="pending"} 1
		placement_nodes absent
		host_loss_headroom absent`)
	calls := server.Calls()
	if n := count(calls[:slices.Index(calls, "/nodes/pve00/qemu/3990/config")], "/config"); n > 200 {
		t.Errorf("%d configs came first", n)
	}
}
