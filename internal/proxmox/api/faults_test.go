package api_test

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// held is the requests that a server holds back.
type held struct{ arrived, released chan struct{} }

// await waits for one more of them.
func (h held) await(t *testing.T) {
	t.Helper()
	select {
	case <-h.arrived:
	case <-time.After(time.Minute):
		t.Fatal("the request never came")
	}
}

func (h held) release() { close(h.released) }

// delay holds the requests for the paths that end so, and lets them through after d or at their release.
func delay(server *pvetest.Server, suffix string, d time.Duration) held {
	h := held{arrived: make(chan struct{}, 100), released: make(chan struct{})}
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, suffix) {
				h.arrived <- struct{}{}
				select {
				case <-h.released:
				case <-time.After(d):
				case <-r.Context().Done():
				}
			}
			return false
		}
	})
	return h
}

// together runs slow tests at once. They only wait, and t.Parallel takes one for each core.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	t.Helper()
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

func TestSlowCalls(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"one guest's costs only its own series":     testSlowSnapshotCall,
		"a scrape gets by two that hang":            testScrapeBesideHungLookups,
		"a short scrape does not cut a long one":    testEachScrapeHasItsOwnBudget,
		"a short scrape does not wait for HA":       testShortScrapeJoinsHungHA,
		"a command's timeout holds for its reads":   testCommandWaitsForASlowAPI,
		"an endpoint that hangs only on HA is left": testHungHAIsLeft,
	})
}

func testSlowSnapshotCall(t *testing.T) {
	t.Helper()
	server := pvetest.NewServer(t, pvetest.Small())
	delay(server, "/nodes/pve1/qemu/101/snapshot", 13*time.Second)
	e := stacktest.Launch(t, stacktest.API(server, "pve1"))
	const others = `
		guest_snapshots{vmid="101"} absent
		guest_snapshots{vmid="111"} 0
		guest_snapshots{vmid="200"} 2
		guest_onboot{vmid="101"} 1
		guest_pressure_ratio{vmid="101"} present
		host_pressure_ratio{pve_host="pve1"} present
		replication_consecutive_failures 0
		source_up{part="snapshots"} 1
		source_errors_total{part="snapshots",reason="timeout"} `
	e.Await(t, others+"0")
	e.Await(t, others+"1")

	server.Update(func(s *pvetest.State) { s.Guest(111).Snapshots, s.Guest(101).Protection = []int64{1}, true })
	e.Advance(time.Minute)
	e.Await(t, `
		guest_snapshots{vmid="101"} absent
		guest_snapshots{vmid="111"} 1
		guest_protected{vmid="101"} 1
		source_errors_total{part="config",reason="timeout"} 0`)
	if n := server.MaxInFlight(); n > 2 {
		t.Errorf("%d calls at once", n)
	}
}

func testScrapeBesideHungLookups(t *testing.T) {
	t.Helper()
	server := pvetest.NewServer(t, pvetest.Small())
	asked := delay(server, "/snapshot", time.Hour)
	e := stacktest.Launch(t, stacktest.API(server, "pve1"))
	asked.await(t)
	asked.await(t)
	seriestest.Parse(t, e.Text(t, 5*time.Second)).Want(t, "source_up{part=\"status\"} 1\n source_up{part=\"ha\"} 1")
}

func testEachScrapeHasItsOwnBudget(t *testing.T) {
	t.Helper()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	asked := delay(server, "/cluster/resources", 6*time.Second)
	short := make(chan string, 1)
	go func() { short <- e.Text(t, 5*time.Second) }()
	asked.await(t)
	e.Scrape(t).Want(t, "source_up{part=\"status\"} 1\n source_up{part=\"ha\"} 1")
	seriestest.Parse(t, <-short).Want(t, `source_up{part="status"} 0`)
}

func testShortScrapeJoinsHungHA(t *testing.T) {
	t.Helper()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	asked := delay(server, "/manager_status", time.Hour)
	long := make(chan string, 1)
	go func() { long <- e.Text(t, 30*time.Second) }()
	asked.await(t)
	seriestest.Parse(t, e.Text(t, 500*time.Millisecond)).Want(t, "source_up{part=\"ha\"} 0\n guest_running{vmid=\"200\"} 1")
	asked.release()
	seriestest.Parse(t, <-long).Want(t, "source_up{part=\"ha\"} 1\n guest_running{vmid=\"200\"} 1")
}

func testCommandWaitsForASlowAPI(t *testing.T) {
	t.Helper()
	server := pvetest.NewServer(t, pvetest.Small())
	asked := delay(server, "/cluster/resources", 11*time.Second)
	e := stacktest.Launch(t, stacktest.API(server, "pve1"))
	e.Sources.ExtendReads(time.Now().Add(time.Minute))
	asked.await(t)
	server.Update(func(s *pvetest.State) { s.Fault = nil })
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if !e.Sources.Await(ctx, func(health.Progress) {}) {
		t.Fatalf("still loading: %+v", e.Sources.Progress())
	}
	e.Scrape(t).Want(t, "source_errors_total{part=\"status\",reason=\"timeout\"} 0\n guest_onboot{vmid=\"101\"} 1")
}

func testHungHAIsLeft(t *testing.T) {
	t.Helper()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1", "pve2"))
	breakAt(server, "pve1", "/ha/", hang)
	e.Scrape(t).Want(t, "source_up{part=\"ha\"} 1\n source_errors_total{part=\"ha\",reason=\"timeout\"} 0")
	server.Calls()
	e.Scrape(t)
	if calls := server.Calls(); count(calls, "/manager_status") != 1 {
		t.Errorf("the next scrape asked %v", calls)
	}
}

func TestEndpointWithoutCorosyncIsLeft(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*pvetest.State){
		"never reached": func(s *pvetest.State) { s.Host("pve1").NoCorosync = true },
		"died":          func(s *pvetest.State) { s.KillCorosync("pve1") },
	} {
		for _, atStart := range []bool{true, false} {
			server := pvetest.NewServer(t, pvetest.Small())
			if atStart {
				server.Update(fault)
			}
			e := stacktest.Start(t, stacktest.API(server, "pve1", "pve2"))
			server.Update(fault)
			err := e.Scrape(t).Check(`
				cluster_quorate{pve_cluster="lab"} 1
				host_state{pve_host="pve1",state="offline"} 1
				guest_running{vmid="102"} 1`)
			if err != nil || e.Log() != "" {
				t.Errorf("%s, at the start %t: %v\n%s", name, atStart, err, e.Log())
			}
		}
	}
}

func TestClusterIsRenamedOnlyByOneWhoKnows(t *testing.T) {
	t.Parallel()
	cluster := pvetest.Small()
	all := cluster.Hosts
	leave := func(s *pvetest.State) { s.Name, s.Hosts, s.Guests, s.Replications = "", all[:1], nil, nil }
	server := pvetest.NewServer(t, cluster)
	several, sole := stacktest.Start(t, stacktest.API(server, "pve1", "pve2")), stacktest.Start(t, stacktest.API(server, "pve1"))
	server.Stop("pve2")
	server.Update(leave)
	several.Scrape(t).Want(t, `source_up{part="status",pve_cluster="lab"} 0`)
	sole.Scrape(t).Want(t, `cluster_quorate{pve_cluster="pve1"} 1`)
	server.Update(func(s *pvetest.State) { s.Name, s.Hosts = "new", all })
	sole.Scrape(t).Want(t, `cluster_quorate{pve_cluster="new"} 1`)
}

func TestSlowStatisticsCycleIsNoStall(t *testing.T) {
	t.Parallel()
	cluster := pvetest.Small()
	// A cycle of 80 s is almost over, and the export has the start of the one before.
	cluster.Host("pve2").Age, cluster.Host("pve2").ExportAge = 75, 80
	e := stacktest.Start(t, stacktest.API(pvetest.NewServer(t, cluster), "pve1"))
	e.Scrape(t).Want(t, "guest_running{vmid=\"102\"} 1\n host_load1{pve_host=\"pve2\"} 1.25")
}

func TestIOWaitInTicksIsNoSample(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	breakAt(server, "", "/export", reply(`{"data":{"data":[
		{"id":"node/pve1","metric":"cpu_iowait","value":48211,"timestamp":4000000000},
		{"id":"node/pve2","metric":"cpu_iowait","value":0.5,"timestamp":4000000000}]}}`))
	stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t).Want(t, `
		host_cpu_iowait_ratio{pve_host="pve1"} absent
		host_cpu_iowait_ratio{pve_host="pve2"} 0.5`)
}

func TestReplicationStateIsAskedOnlyWithAJobAndQuorum(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*pvetest.State){
		"/nodes/pve1/replication": func(*pvetest.State) {},
		"no job":                  func(s *pvetest.State) { s.Replications = nil },
		"no quorum":               func(s *pvetest.State) { s.Minority = []string{"pve1"} },
	} {
		server := pvetest.NewServer(t, pvetest.Small())
		server.Update(change)
		stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t).Want(t, `source_up{part="replication"} 1`)
		calls := server.Calls()
		if n := count(calls, "/replication") - count(calls, "/cluster/replication"); n != count([]string{want}, "/nodes/") || n != count(calls, want) {
			t.Errorf("%s: asked %v", want, calls)
		}
	}
}

func TestQDeviceThatStopsAnsweringIsDisconnected(t *testing.T) {
	t.Parallel()
	cluster := pvetest.Large(4, 0)
	cluster.QDevice = "Connected"
	server := pvetest.NewServer(t, cluster)
	e := stacktest.Start(t, stacktest.API(server, "pve00"))
	server.Update(func(s *pvetest.State) { s.QDevice = pvetest.QDeviceDead })
	e.Advance(time.Minute)
	e.Await(t, "cluster_qdevice_connected 0\n cluster_qdevice_configured 1")
}

func TestServerName(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	c := stacktest.API(server, "pve1")
	c.Proxmox[0].ServerName = "example.com" // httptest's certificate lists it
	stacktest.Start(t, c).Scrape(t).Want(t, `source_up{part="status"} 1`)

	c.Proxmox[0].ServerName = "pve.example.org"
	e := stacktest.Start(t, c)
	e.Scrape(t).Want(t, "source_up{part=\"status\"} 0\n source_errors_total{part=\"status\",reason=\"tls\"} 2")
	e.WantOneLine(t, "not pve.example.org", "--proxmox.server-name")
}

// writeOtherCA puts in path a CA that has signed nothing.
func writeOtherCA(path string) error {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	ca := &x509.Certificate{IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(strings.NewReader(strings.Repeat("1", 64)), ca, ca, key.Public(), key)
	if err != nil {
		return err
	}
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
}
