package server_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/server"
	"github.com/pvestack/pvestack_exporter/internal/sources"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

const pageOfWorker2 = "/clusters/kubernetes/nodes/worker2"

// pageSite serves the sources with every collector but those that are off.
type pageSite struct {
	t *testing.T
	routes
}

func newPageSite(t *testing.T, c *config.Config, nodeDetail bool, off ...string) pageSite {
	t.Helper()
	logger := slog.New(slog.DiscardHandler)
	collectors := collector.New(func(name string) bool { return !slices.Contains(off, name) }, time.Now)
	running := sources.New(sources.Options{Needs: collectors.Needs(), NodeDetail: nodeDetail, Logger: logger, Now: time.Now})
	if err := running.Apply(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(running.Close)
	running.Await(t.Context(), func(health.Progress) {})
	handler, err := server.New(server.Options{Sources: running, Collectors: collectors, MetricsPath: "/m/all", NodeDetail: nodeDetail, Logger: logger})
	if err != nil {
		t.Fatal(err)
	}
	return pageSite{t, routes{handler}}
}

// want checks a reply's status, and that it has each text, or lacks those that start with "!".
func (s pageSite) want(target string, status int, texts ...string) *httptest.ResponseRecorder {
	s.t.Helper()
	reply := s.do("GET " + target)
	if reply.Code != status {
		s.t.Errorf("%s: got %d %.200s, want %d", target, reply.Code, reply.Body, status)
	}
	for _, text := range texts {
		if text, lacks := strings.CutPrefix(text, "!"); strings.Contains(reply.Body.String(), text) == lacks {
			s.t.Errorf("%s: has %q is %v", target, text, lacks)
		}
	}
	return reply
}

func TestPagesKeepDetailToNodeDetail(t *testing.T) {
	// A pod's name, an event's message, and a workload of one pod.
	private := []string{"!cilium-", "!victim process", "!redis"}
	s := newPageSite(t, demo.Config("", ""), true)
	reply := s.want("/", http.StatusOK, append(private, "Move one to pve-c.", `href="./m/all"`, `href="clusters/kubernetes/nodes/worker2"`, `!href="/`)...)
	if policy := reply.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	s.want("/api/v1/stack", http.StatusOK, append(private, `"check": "loss_control_plane"`)...)
	s.want(pageOfWorker2, http.StatusOK, "cilium-", "victim process", "10.244.4.0/24", "example.org/pause:3.10", "VM 112", `!href="/`)
	s.want("/api/v1"+pageOfWorker2, http.StatusOK, "cilium-", "victim process", `"provider_id": "proxmox://demo/112"`, `"pve_host": "pve-b"`)
	s.want("/clusters/kubernetes/nodes/gpu1", http.StatusOK, "normal for bare metal", "no, cordoned", "nvidia.com/gpu")
	s.want("/?pve_cluster=demo&pve_host=pve-c", http.StatusOK, "valheim", "CT 120", "!checkout", "!VM 200")
	s.want("/?kube_cluster=kubernetes", http.StatusOK, "gpu1", "!VM 200")
	for _, target := range []string{
		"/nowhere", "/?pve_cluster=demo&pve_host=pve-z", "/?kube_cluster=other",
		"/clusters/kubernetes/nodes/nobody", "/api/v1/clusters/kubernetes/nodes/nobody", "/api/v1/clusters/other/nodes/worker2",
	} {
		s.want(target, http.StatusNotFound)
	}

	s = newPageSite(t, demo.Config("", ""), false)
	s.want("/", http.StatusOK, "worker2", "!nodes/worker2")
	s.want(pageOfWorker2, http.StatusForbidden, "--web.enable-node-detail")
	s.want("/api/v1"+pageOfWorker2, http.StatusForbidden, "--web.enable-node-detail")
}

func TestPagesWithEachCollectorOff(t *testing.T) {
	for name := range collector.All {
		s := newPageSite(t, demo.Config("", ""), true, name)
		s.want("/", http.StatusOK, map[bool]string{true: "!postgres", false: "postgres"}[name == "guest"])
		s.want(pageOfWorker2, http.StatusOK, "cilium-", map[bool]string{true: "Not known: this part", false: "victim process"}[name == "events"])
	}
}

func TestPageSaysWhyASourceIsDown(t *testing.T) {
	c := demo.Config("", "")
	c.Kubernetes[0].FS = stacktest.Files(nil)
	s := newPageSite(t, c, true)
	s.want("/", http.StatusOK, "nodes is down", `class="outage"`, "Kubernetes source kubernetes is down", "postgres")
	s.want(pageOfWorker2, http.StatusServiceUnavailable, "not known")
}

func TestPagesKeepNamesAsText(t *testing.T) {
	const name = "<script>\u202e"
	cluster := pvetest.Small()
	cluster.Guest(111).Name = name
	s := newPageSite(t, &config.Config{
		Proxmox: []config.Proxmox{{Dir: "pve", FS: cluster.Files()}},
		Kubernetes: []config.Kubernetes{{Name: "a/b?c", Dumps: config.List{"dump.json"}, FS: stacktest.Files(map[string]string{"dump.json": `
			{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": {"nodeInfo": {"systemUUID": "` + pvetest.UUID(111) + `"}}}
			{"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e"}, "involvedObject": {"kind": "Node", "name": "n"}, "message": "said ` + name + `"}`})}},
	}, true)
	s.want("/", http.StatusOK, "&lt;script&gt;", "!<script>", "!\u202e", `href="clusters/a%2Fb%3Fc/nodes/n"`)
	s.want("/clusters/a%2Fb%3Fc/nodes/n", http.StatusOK, "said &lt;script&gt;", "!<script>", "!\u202e")
}

func TestPageOfANodeDoesNotReadProxmox(t *testing.T) {
	api := pvetest.NewServer(t, pvetest.Small())
	c := stacktest.API(api, "pve1")
	c.Kubernetes = []config.Kubernetes{{Dumps: config.List{"node.json"}, FS: stacktest.Files(map[string]string{
		"node.json": `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "worker2"}}`,
	})}}
	s := newPageSite(t, c, true)
	api.Stop("pve1")
	// Any read would now fail, as the overview's does, and take the guest with it.
	s.want(pageOfWorker2, http.StatusOK, "VM 112", "As last read from lab")
	s.want("/", http.StatusOK, "Proxmox source lab is down")
	s.want(pageOfWorker2, http.StatusOK, "!VM 112", "host_unreachable")
}
