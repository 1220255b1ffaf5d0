package server_test

import (
	"compress/gzip"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/server"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

type routes struct{ http.Handler }

func newRoutes(t *testing.T, e *stacktest.Exporter) routes {
	t.Helper()
	handler, err := server.New(server.Options{
		Sources: e.Sources, Collectors: e.Collectors, Assessments: keeper(t, e.Sources, e.Collectors, check.Options{Enabled: func(string) bool { return true }}),
		Own: prometheus.NewRegistry(), MetricsPath: "/metrics", MaxRequests: 1, Programs: programs, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	return routes{handler}
}

// do makes a request such as "GET /metrics", with headers as names and values.
func (r routes) do(request string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(request, " ")
	req, reply := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	r.ServeHTTP(reply, req)
	return reply
}

func (r routes) scrape(t *testing.T, target string) seriestest.Scrape {
	t.Helper()
	reply := r.do("GET " + target)
	if reply.Code != http.StatusOK {
		t.Fatalf("%s: %d %s", target, reply.Code, reply.Body)
	}
	return seriestest.Parse(t, reply.Body.String())
}

func (r routes) wantStatus(t *testing.T, want int, requests ...string) {
	t.Helper()
	for _, request := range requests {
		if reply := r.do(request); reply.Code != want {
			t.Errorf("%s: got %d %.200s, want %d", request, reply.Code, reply.Body, want)
		}
	}
}

func TestRoutesAndFilters(t *testing.T) {
	r := newRoutes(t, stacktest.Start(t, demo.Config("", "")))
	r.wantStatus(t, 200, "GET /-/healthy", "HEAD /-/ready")
	r.wantStatus(t, 400, "GET /metrics?collect[]=nope", "GET /metrics?exclude[]=nope", "GET /metrics?collect[]=host&exclude[]=guest")
	r.wantStatus(t, 403, "POST /-/reload")
	r.wantStatus(t, 404, "GET /debug/pprof/")
	r.wantStatus(t, 405, "GET /-/reload", "POST /metrics")
	r.scrape(t, "/metrics?collect[]=storage&collect[]=events").Want(t, "storage_info present\n node_events_total present\n host_* absent\n source_up present")
	r.scrape(t, "/metrics?exclude[]=guest").Want(t, "guest_info absent\n placement_info present")
}

func TestNegotiation(t *testing.T) {
	r := newRoutes(t, stacktest.Start(t, demo.Config("", "")))
	inflated, err := gzip.NewReader(r.do("GET /metrics", "Accept-Encoding", "gzip").Body)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(inflated)
	if err != nil {
		t.Fatal(err)
	}
	seriestest.Parse(t, string(text)).Want(t, "cluster_quorate 1")

	const protobuf = "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited"
	reply := r.do("GET /metrics", "Accept", protobuf)
	var family dto.MetricFamily
	if err := expfmt.NewDecoder(reply.Body, protobuf).Decode(&family); err != nil || !strings.HasPrefix(reply.Header().Get("Content-Type"), protobuf) {
		t.Errorf("%v, as %s", err, reply.Header().Get("Content-Type"))
	}

	// The fast writer lacks this one.
	for target, want := range map[string]string{"/metrics": `"pvestack_cluster_quorate"`, "/pve": `"pve_up"`} {
		reply := r.do("GET "+target, "Accept", strings.Replace(protobuf, "delimited", "compact-text", 1))
		if !strings.Contains(reply.Header().Get("Content-Type"), "compact-text") || !strings.Contains(reply.Body.String(), want) {
			t.Errorf("%s: got %s: %.200s", target, reply.Header().Get("Content-Type"), reply.Body)
		}
	}
}

func TestSlowSourceHoldsOnlyItsOwnPlace(t *testing.T) {
	slow, c := pvetest.NewServer(t, pvetest.Small()), demo.Config("fast", "")
	c.Proxmox = append(c.Proxmox, stacktest.API(slow, "pve1").Proxmox...)
	r := newRoutes(t, stacktest.Start(t, c))
	asked, noteAsked := context.WithCancel(t.Context())
	defer noteAsked()
	slow.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
			noteAsked()
			<-r.Context().Done()
			return true
		}
	})

	first := make(chan *httptest.ResponseRecorder)
	go func() { first <- r.do("GET /metrics", "X-Prometheus-Scrape-Timeout-Seconds", "3") }()
	select {
	case <-asked.Done():
	case reply := <-first:
		t.Fatalf("the scrape has ended with %d, and never asked the slow source", reply.Code)
	}
	r.wantStatus(t, 503, "GET /metrics")
	r.wantStatus(t, 200, "GET /-/healthy", "GET /-/ready")
	seriestest.Parse(t, (<-first).Body.String()).Want(t, `
		source_up{pve_cluster="lab",part="status"} 0
		guest_running{pve_cluster="fast",vmid="101"} 1
		node_pods present`)
}

func TestReadyAfterTheFirstTry(t *testing.T) {
	api, release := pvetest.NewServer(t, pvetest.Small()), make(chan struct{})
	api.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, _ *http.Request) bool {
			<-release
			pvetest.Refuse(w, 500, "broken")
			return true
		}
	})
	e := stacktest.Launch(t, stacktest.API(api, "pve1"))
	r := newRoutes(t, e)
	r.wantStatus(t, 503, "GET /-/ready")
	close(release)
	e.Await(t, `source_up{part="status"} 0`)
	r.wantStatus(t, 200, "GET /-/ready", "GET /metrics")
	r.wantStatus(t, 503, "GET /pve")
}

// The values were compared with those of prometheus-pve-exporter 3.10.0 on the same server.
func TestPVE(t *testing.T) {
	api := pvetest.NewServer(t, pvetest.Small())
	c := stacktest.API(api, "pve1", "pve2")
	c.Proxmox[0].Name = "renamed"
	r := newRoutes(t, stacktest.Start(t, c))
	r.scrape(t, "/pve?module=any").Want(t, `
		pve_up{id="cluster/lab"} 1
		pve_up{id="qemu/202"} 0
		pve_up{id="storage/pve2/nas"} 1
		pve_cluster_info{id="cluster/lab",nodes="3",quorate="1",version="3"} 1
		pve_node_info{id="node/pve2",level="c",name="pve2",nodeid="2"} 1
		pve_guest_info{id="qemu/101",name="cp1",node="pve1",tags="k8s;control",template="0",type="qemu"} 1
		pve_storage_info{id="storage/pve1/nas",content="backup,images",plugintype="nfs"} 1
		pve_cpu_usage_ratio{id="lxc/201"} 0.125
		pve_memory_usage_bytes{id="qemu/202"} 0
		pve_disk_usage_bytes{id="qemu/101"} 0
		pve_disk_write_bytes{id="qemu/101"} 404000
		pve_ha_state{id="qemu/200",state="started"} 1
		pve_lock_state{id="qemu/200",state="backup"} 1
		pve_not_backed_up_total{id="cluster/lab"} 3
		pve_replication_failed_syncs{id="200-0"} 0
		pve_onboot_status{id="lxc/201",node="pve2",type="lxc"} 1
		pve_version_info{version="9.1.4"} 1`)
	r.scrape(t, "/pve?target=renamed&node=0").Want(t, "pve_up present\n pve_onboot_status absent")

	first := strings.TrimPrefix(api.URL("pve1"), "https://")
	_, port, _ := strings.Cut(first, ":")
	for target, host := range map[string]string{"PVE3": "pve3", "192.0.2.2": "pve2", first: "pve1", "pve1:" + port: "pve1"} {
		r.scrape(t, "/pve?cluster=false&target="+target).Want(t, `
			pve_up absent
			pve_subscription_info 1
			pve_subscription_info{id="node/`+host+`"} 1`)
	}

	api.Calls()
	for _, target := range []string{"other", "127.0.0.1:1", "pve1:8006", "pve3:22", "lab:8006", "https://" + first, first + "/x"} {
		r.wantStatus(t, 400, "GET /pve?target="+target)
	}
	if calls := api.Calls(); len(calls) > 0 {
		t.Errorf("a refused target led to %v", calls)
	}

	api.Update(func(s *pvetest.State) { s.Host("pve3").Offline = true })
	r.scrape(t, "/pve?target=lab").Want(t, "pve_up{id=\"qemu/103\"} 0\n pve_up{id=\"node/pve3\"} 0\n pve_memory_size_bytes{id=\"qemu/103\"} absent")
}

func TestPVENeedsATargetAmongSeveralClusters(t *testing.T) {
	c := demo.Config("one", "")
	c.Proxmox = append(c.Proxmox, config.Proxmox{Name: "two", Dir: "pve", FS: pvetest.Small().Files()})
	r := newRoutes(t, stacktest.Start(t, c))
	r.wantStatus(t, 400, "GET /pve")
	r.scrape(t, "/pve?target=pve2").Want(t, "pve_up{id=\"cluster/lab\"} 1\n pve_up{id=\"cluster/demo\"} absent")
}

func TestPVETargetsOfTheFileReader(t *testing.T) {
	r := newRoutes(t, stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: pvetest.Small().Files()}}}))
	for target, host := range map[string]string{
		"localhost": "pve1", "localhost:8006": "pve1", "127.0.0.1": "pve1", "[::1]:8006": "pve1", "pve2.example.org": "pve2", "PVE3.lan:8006": "pve3",
	} {
		for series := range r.scrape(t, "/pve?cluster=0&target="+target).Select("pve_onboot_status").Values() {
			if !strings.Contains(series, host) {
				t.Errorf("%s gave %s", target, series)
			}
		}
		r.scrape(t, "/pve?cluster=0&target="+target).Want(t, `pve_onboot_status{node="`+host+`"} present`)
	}
	r.wantStatus(t, 400, "GET /pve?target=pve4.example.org", "GET /pve?target=192.0.2.9")
}
