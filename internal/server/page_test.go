package server_test

import (
	"encoding/json"
	"fmt"
	"html"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/server"
	"github.com/pvestack/pvestack_exporter/internal/sources"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

const pageOfWorker2 = "/clusters/kubernetes/nodes/worker2"

// pageSite serves the sources with every collector but those that are off.
type pageSite struct {
	t *testing.T
	routes
}

func programs() *shell.Programs { return &shell.Programs{Exporter: "pvestack_exporter"} }

func keeper(t *testing.T, running *sources.Set, collectors *collector.Set, options check.Options) *assessment.Keeper {
	t.Helper()
	return &assessment.Keeper{
		Read: func(maxAge time.Duration) *stack.Snapshot {
			return running.RecentSnapshot(t.Context(), collectors.Needs(), maxAge)
		},
		Options: func() check.Options { return options },
		Logger:  slog.New(slog.NewTextHandler(t.Output(), nil)),
		Now:     time.Now,
	}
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
	options := check.Options{Enabled: func(name string) bool { return !slices.Contains(off, name) }, PodNames: nodeDetail}
	handler, err := server.New(server.Options{
		Sources: running, Collectors: collectors, Assessments: keeper(t, running, collectors, options),
		MetricsPath: "/m/all", NodeDetail: nodeDetail, Programs: programs, Logger: logger,
	})
	if err != nil {
		t.Fatal(err)
	}
	return pageSite{t, routes{handler}}
}

// want checks a reply's status, and that it has each text, or lacks those that start with "!".
// A text may run through tags.
func (s pageSite) want(target string, status int, texts ...string) *httptest.ResponseRecorder {
	s.t.Helper()
	reply := s.do("GET "+target, "Accept", "text/html")
	body := reply.Body.String() + regexp.MustCompile(`<[^>]*>`).ReplaceAllString(reply.Body.String(), "")
	if reply.Code != status {
		s.t.Errorf("%s: got %d %.200s, want %d", target, reply.Code, reply.Body, status)
	}
	for _, text := range texts {
		if text, lacks := strings.CutPrefix(text, "!"); strings.Contains(body, text) == lacks {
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
	s.want("/?kube_cluster=kubernetes", http.StatusOK, "gpu1", "worker2", "in guest 112 on pve-b", "!VM 200")
	for _, target := range []string{
		"/nowhere", "/?pve_cluster=demo&pve_host=pve-z", "/?kube_cluster=other",
		"/clusters/kubernetes/nodes/nobody", "/api/v1/clusters/kubernetes/nodes/nobody", "/api/v1/clusters/other/nodes/worker2",
	} {
		s.want(target, http.StatusNotFound)
	}

	s = newPageSite(t, demo.Config("", ""), false)
	const summary = "?kube_cluster=kubernetes&amp;node=worker2"
	s.want("/", http.StatusOK, summary, "!nodes/worker2")
	s.want("/"+html.UnescapeString(summary), http.StatusOK, "VM 112", "By CPU", "--web.enable-node-detail", "!cilium-", "!victim process")
	s.want(pageOfWorker2, http.StatusForbidden, "--web.enable-node-detail", summary, `<base href="../../../">`)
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

// crawl follows every link from the overview, and returns each body by its target.
func (s pageSite) crawl() map[string]string {
	s.t.Helper()
	bodies := map[string]string{}
	for todo := []string{"/"}; len(todo) > 0; todo = todo[1:] {
		target, anchor, _ := strings.Cut(todo[0], "#")
		if _, seen := bodies[target]; !seen && target != "/m/all" {
			bodies[target] = s.want(target, http.StatusOK).Body.String()
			for _, link := range regexp.MustCompile(`<a [^>]*href="(?:\./)?([^"]*)"`).FindAllStringSubmatch(bodies[target], -1) {
				todo = append(todo, "/"+html.UnescapeString(link[1]))
			}
		}
		if anchor != "" && !strings.Contains(bodies[target], `id="`+anchor+`"`) {
			s.t.Errorf("%s leads nowhere", todo[0])
		}
	}
	return bodies
}

func TestEveryLinkLeadsSomewhereAndNoneToAPodsName(t *testing.T) {
	var pods []string
	snapshot := stacktest.Start(t, demo.Config("", "")).Sources.Snapshot(t.Context(), stack.Needs{Kubernetes: []string{kube.PartPods}})
	for _, n := range snapshot.Kubernetes[0].Nodes {
		for _, pod := range n.Allocation.Pods {
			pods = append(pods, pod.Name)
		}
	}
	for _, nodeDetail := range []bool{true, false} {
		bodies := newPageSite(t, demo.Config("", ""), nodeDetail).crawl()
		all := strings.Join(slices.Collect(maps.Values(bodies)), "")
		for _, pod := range pods {
			if strings.Contains(all, pod) != nodeDetail {
				t.Errorf("with node detail %v, the pod %s is shown: %v", nodeDetail, pod, !nodeDetail)
			}
		}
		if len(bodies) < 20 || len(pods) < 20 {
			t.Errorf("only %d pages and %d pods were found", len(bodies), len(pods))
		}
	}
}

func TestEveryViewGivesOneVerdict(t *testing.T) {
	s, e := newPageSite(t, demo.Config("", ""), true), stacktest.Start(t, demo.Config("", ""))
	snapshot := e.Sources.Snapshot(t.Context(), e.Collectors.Needs())
	for _, host := range []string{"pve-a", "pve-b", "pve-c"} {
		want, err := report.ForHosts(outage.New(snapshot), check.Options{Enabled: func(string) bool { return true }, PodNames: true}, report.Question{Hosts: []string{host}})
		if err != nil {
			t.Fatal(err)
		}
		texts := []string{"Can " + host + " be rebooted now? " + html.EscapeString(want.Reboot.Sentence)}
		for _, f := range want.Findings {
			texts = append(texts, html.EscapeString(f.Message.String()))
		}
		s.want("/?pve_host="+host, http.StatusOK, texts...)
		s.want("/", http.StatusOK, `pve_host=`+host+`">Can it be rebooted now? <b>`+html.EscapeString(want.Reboot.Sentence)+"</b>")

		var got struct{ Reboot json.RawMessage }
		if err := json.Unmarshal(s.want("/api/v1/stack?pve_cluster=demo&pve_host="+host, http.StatusOK).Body.Bytes(), &got); err != nil {
			t.Fatal(err)
		}
		if reboot, _ := json.MarshalIndent(want.Reboot, "  ", "  "); string(got.Reboot) != string(reboot) {
			t.Errorf("%s: got %s, want %s", host, got.Reboot, reboot)
		}
	}
	s.want("/api/v1/stack?pve_host=pve-a&pve_host=pve-b", http.StatusOK, `"check": "loss_quorum"`)
	s.want("/api/v1/stack?pve_cluster=demo&pve_host=", http.StatusBadRequest, "must name a host")
	s.want("/api/v1/stack?pve_cluster=other&pve_host=pve-a", http.StatusNotFound, "!<html")

	s = newPageSite(t, demo.Config("", ""), true, "placement")
	s.want("/?pve_host=pve-a", http.StatusOK, "takes the placement collector", "postgres")
	s.want("/api/v1/stack?pve_host=pve-a", http.StatusServiceUnavailable, "placement collector")
}

func TestNamesThatTwoClustersHave(t *testing.T) {
	c := demo.Config("one", "")
	c.Proxmox = append(c.Proxmox, demo.Config("two", "").Proxmox...)
	s := newPageSite(t, c, true)
	s.want("/?pve_host=pve-a", http.StatusBadRequest, "pve_cluster=one&amp;pve_host=pve-a", "pve_cluster=two&amp;pve_host=pve-a")
	s.want("/api/v1/stack?pve_host=pve-a", http.StatusBadRequest, "give pve_cluster too")
	s.want("/?pve_cluster=two", http.StatusOK, `pve_cluster=two&amp;pve_host=pve-b&amp;vmid=204#guest-204">CT 204 (wiki)</a>`,
		`pve_host=pve-b">two/pve-b</a>`, "!pve_cluster=one&amp;pve_host")
}

func TestSearch(t *testing.T) {
	s := newPageSite(t, demo.Config("", ""), false)
	for query, want := range map[string][]string{
		"PVE-B":        {"pve-b host", "!pve-a"},
		"+postgres+":   {"pve_host=pve-a&amp;vmid=200#guest-200"},
		"vm+112":       {"worker2 VM 112", "!worker2 node"},
		"worker2":      {"worker2 VM 112", "worker2 node"},
		"VM+101+(cp1)": {"cp1 VM 101", "!cp1 node"},
		"checkout":     {"shop/checkout Deployment"},
		"games/":       {"games/valheim GameServerSet"},
		"cilium":       {"No host, guest, node or workload"},
		"%22%3E%3Cimg": {"!<img"},
	} {
		s.want("/?q="+query, http.StatusOK, want...)
	}
	s.want("/?q="+strings.Repeat("a+", 200), http.StatusBadRequest)
	s.want("/?workload=checkout", http.StatusOK, "pods on worker1", "stops Deployment shop/checkout", "!valheim")

	s = newPageSite(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: pvetest.Large(3, 164).Files()}}}, false)
	s.want("/?q=vm-", http.StatusOK, "and 64 more")
	before, _, found := strings.Cut(s.want("/?q=vm-16", http.StatusOK).Body.String(), "vm-160")
	if !found || !strings.Contains(before, "#guest-1016") {
		t.Error("the guest of that very name is not first")
	}
}

func TestFailuresArePagesWithAWayBack(t *testing.T) {
	s := newPageSite(t, demo.Config("", ""), true)
	for target, want := range map[string]string{
		"/?pve_cluster=old&pve_host=pve-a": "pve_cluster=demo&amp;pve_host=pve-a", "/clusters/old/nodes/cp1": "clusters/kubernetes/nodes/cp1",
		"/?pve_cluster=old": "no cluster", "/?workload=gone": "no workload", "/no/such/page": `<base href="../../">`,
	} {
		s.want(target, http.StatusNotFound, want, "Back to the overview")
	}
	if reply := s.do("GET /no/such/page"); reply.Code != http.StatusNotFound || strings.Contains(reply.Body.String(), "<html") {
		t.Errorf("a script got %d %.100s", reply.Code, reply.Body)
	}
}

func liveConfig(api *pvetest.Server) *config.Config {
	c := stacktest.API(api, "pve1")
	c.Kubernetes = []config.Kubernetes{{Dumps: config.List{"node.json"}, FS: stacktest.Files(map[string]string{
		"node.json": `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "worker2"}}`,
	})}}
	return c
}

func TestPageOfANodeHasFreshFigures(t *testing.T) {
	api := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, liveConfig(api))
	s := pageSite{t, newRoutes(t, e)}
	const target = "/?node=worker2"
	s.want("/", http.StatusOK)
	api.Update(func(state *pvetest.State) { state.Guest(112).CPU = 0.75 })
	s.want(target, http.StatusOK, "25% of 8 cores")

	// Nobody scrapes for a while.
	e.Advance(3 * time.Minute)
	api.Update(func(state *pvetest.State) { state.Time = time.Now().Add(3 * time.Minute).Unix() })
	s.want(target, http.StatusOK, "75% of 8 cores")
}

func TestPagesGiveTheErrorOfAProxmoxThatWasNeverRead(t *testing.T) {
	api := pvetest.NewServer(t, pvetest.Small())
	api.Stop("pve1")
	s := newPageSite(t, liveConfig(api), true)
	for _, target := range []string{"/", pageOfWorker2, "/?q=db", "/?pve_cluster=lab&pve_host=pve1"} {
		s.want(target, http.StatusOK, "connection refused", "!first read", "!no host", "!host_unreachable")
	}
	s.want("/?pve_host=pve1", http.StatusOK, "cannot be known")
}

func TestCardSaysThatAHostNeedsAReboot(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Health.Host("pve2").NewKernel = true
	s := newPageSite(t, stacktest.API(pvetest.NewServer(t, cluster), "pve1"), true)
	s.want("/", http.StatusOK, "pve2 needs a reboot", "!pve1 needs a reboot")
}

func TestPageOfAHostHasItsRound(t *testing.T) {
	s := newPageSite(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: pvetest.Small().Files()}}}, false)
	rounds := func(query string) (hosts, commands []string) {
		var got struct {
			Rounds []struct {
				Host  string `json:"pve_host"`
				Steps []struct{ Command string }
			}
		}
		if err := json.Unmarshal(s.want("/api/v1/plan"+query, http.StatusOK).Body.Bytes(), &got); err != nil {
			t.Fatal(err)
		}
		for _, r := range got.Rounds {
			hosts = append(hosts, r.Host)
			for _, step := range r.Steps {
				commands = append(commands, step.Command)
			}
		}
		slices.Sort(hosts)
		return hosts, commands
	}
	for query, want := range map[string]string{"": "[pve1 pve2 pve3]", "?pve_cluster=lab": "[pve1 pve2 pve3]", "?pve_host=pve3&pve_host=pve2": "[pve2 pve3]"} {
		if hosts, _ := rounds(query); fmt.Sprint(hosts) != want {
			t.Errorf("%s: got rounds for %v", query, hosts)
		}
	}
	var shown []string
	for _, match := range regexp.MustCompile(`(?s)<pre>(.*?)</pre>`).FindAllStringSubmatch(s.want("/?pve_host=pve3", http.StatusOK, "pve3 can go").Body.String(), -1) {
		shown = append(shown, html.UnescapeString(match[1]))
	}
	if _, commands := rounds("?pve_cluster=lab&pve_host=pve3"); len(commands) == 0 || !slices.Equal(shown, commands) {
		t.Errorf("the page has %q, and the JSON %q", shown, commands)
	}
	s.want("/api/v1/plan?pve_host=", http.StatusBadRequest)
	s.want("/api/v1/plan?pve_host=pve9", http.StatusNotFound)
	s.want("/api/v1/plan?pve_cluster=other", http.StatusNotFound)
}
