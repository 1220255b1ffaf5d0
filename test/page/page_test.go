// Package page drives the exporter's pages in a real browser.
package page

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// browser is one tab of headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(rig.Tool(t, "chromium")), chromedp.DisableGPU, chromedp.Flag("disable-lcd-text", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root with it
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return &browser{t, ctx}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	rig.Must(b.t, err)
	return result
}

// follow takes a step that loads a page.
func (b *browser) follow(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.followTo(http.StatusOK, step)
}

func (b *browser) followTo(status int64, step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, step)
	rig.Must(b.t, err)
	if response.Status != status {
		b.t.Fatalf("%s: status %d", response.URL, response.Status)
	}
}

func (b *browser) click(linkText string) {
	b.t.Helper()
	b.follow(chromedp.Click(fmt.Sprintf(`(//a[starts-with(., %q)][not(ancestor::details)])[1]`, linkText)))
}

// search types into the field, and presses Enter.
func (b *browser) search(text string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[string](`document.querySelector("input").value = ""`))
	b.follow(chromedp.SendKeys("//input", text+"\r"))
}

func (b *browser) wantText(selector string, texts ...string) {
	b.t.Helper()
	got := run(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).innerText`, selector)))
	for _, text := range texts {
		if !strings.Contains(got, text) {
			b.t.Errorf("%s lacks %q:\n%.2000s", selector, text, got)
		}
	}
}

// smallTargets lists what is under 44 pixels high, or under 24 within a sentence.
const smallTargets = `[...document.querySelectorAll("a, input, button, summary")].filter(e => e.checkVisibility() &&
	e.getBoundingClientRect().height < (e.closest(".findings, .steps, p.card, td") ? 24 : 43.5)).map(e => e.outerHTML).slice(0, 5)`

// inspect views the page in light, in dark and on a phone. If PVESTACK_SCREENSHOTS
// names a folder, it saves a picture of each there.
func (b *browser) inspect(name string) {
	b.t.Helper()
	backgrounds := map[string]string{}
	for _, view := range []struct {
		name, scheme string
		width        int64
	}{{"narrow", "dark", 360}, {"phone", "light", 390}, {"dark", "dark", 1400}, {"light", "light", 1400}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}},
		})
		rig.Must(b.t, err)
		run(b, chromedp.EmulateViewport(view.width, 900))
		if width := run(b, chromedp.Evaluate[int64](`document.documentElement.scrollWidth`)); width > view.width {
			b.t.Errorf("%s is %d pixels wide in a window of %d", name, width, view.width)
		}
		if small := run(b, chromedp.Evaluate[[]string](smallTargets)); view.name == "phone" && len(small) > 0 {
			b.t.Errorf("%s has targets too small for a finger: %q", name, small)
		}
		backgrounds[view.scheme] = run(b, chromedp.Evaluate[string](`getComputedStyle(document.body).backgroundColor`))
		if dir := os.Getenv("PVESTACK_SCREENSHOTS"); dir != "" {
			rig.Must(b.t, os.WriteFile(filepath.Join(dir, name+"-"+view.name+".png"), run(b, chromedp.FullScreenshot(100)), 0o644))
		}
	}
	if backgrounds["light"] == backgrounds["dark"] {
		b.t.Errorf("%s has the background %s in both light and dark; does the policy allow its style sheet?", name, backgrounds["dark"])
	}
	if loaded := run(b, chromedp.Evaluate[[]string](`performance.getEntriesByType("resource").map(r => r.name)`)); len(loaded) > 0 {
		b.t.Errorf("%s loaded %v", name, loaded)
	}
}

// underPrefix returns the URL of a proxy that serves the exporter under a path, and nothing outside it.
func underPrefix(t *testing.T, e *rig.Exporter) string {
	t.Helper()
	proxy := httptest.NewServer(http.StripPrefix("/ops/stack", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: e.Address})))
	t.Cleanup(proxy.Close)
	return proxy.URL + "/ops/stack/"
}

func TestFromOverviewToNode(t *testing.T) {
	b, overview := newBrowser(t), underPrefix(t, rig.StartExporter(t, "--demo"))
	b.follow(chromedp.Navigate(overview))
	b.wantText(".findings li", "Losing pve-a stops the control plane: cp1 and cp2 both run there. Move one to pve-c.")
	b.wantText(".host", "pve-a", "postgres", "77% of 128 GiB")
	b.wantText(".loose", "gpu1", "normal for bare metal")
	b.wantText(".host .verdict", "Can it be rebooted now? No.")
	b.inspect("demo")

	b.click("worker2 node")
	b.wantText("h1", "Node worker2", "Ready")
	b.wantText("#resources", "% of 30.7 GiB")
	b.wantText("#findings", "is not guaranteed")
	b.wantText("#placement", "pve-b", "VM 112")
	b.wantText("#contention", "for CPU", "game2", "this node")
	b.wantText("#pods", "kube-system/cilium-")
	b.wantText("#events", "System OOM encountered")
	b.inspect("node")

	b.click("JSON")
	b.wantText("body", `"node": "worker2"`)
	b.follow(chromedp.Navigate(overview))
	b.click("worker2 node")
	b.click("pve-b")
	b.wantText("h1", "Host pve-b")
	b.wantText("h1 + #verdict", "Can pve-b be rebooted now?")
	b.inspect("verdict")

	b.search("check")
	b.inspect("search")
	b.click("shop/checkout")
	b.wantText("main", "all its pods run there", "pods on worker1")
	b.inspect("workload")

	b.followTo(http.StatusNotFound, chromedp.Navigate(overview+"clusters/renamed/nodes/worker2"))
	b.inspect("gone")
	b.search("postgres")
	b.click("postgres")
	b.wantText(":target", "VM 200")
	for name, link := range map[string]string{"cluster": "kubernetes", "plan": "the plan", "advice": "Advice", "backups": "Backups"} {
		b.click("Overview")
		b.click(link)
		b.inspect(name)
	}
	b.click("Metrics")
	b.wantText("body", "pvestack_placement_info{")
}

func TestLargeStack(t *testing.T) {
	const markup = `<img/src=x/onerror=document.title='run'><b>bold`
	cluster := pvetest.Large(32, 10_000)
	cluster.Host("pve02").Offline = true
	cluster.Guest(1001).Name, cluster.Guest(1001).State = markup, "stopped"
	var nodes strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&nodes, `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-%[1]d"}, "status": {"nodeInfo": {"systemUUID": %[2]q},
			"allocatable": {"cpu": "4", "memory": "7Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
			{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web-%[1]d", "namespace": "shop"},
			"spec": {"nodeName": "node-%[1]d", "containers": [{"resources": {"requests": {"cpu": "%[3]dm", "memory": "%[3]dMi"}}}]}}`,
			i, pvetest.UUID(1000+11*i), 200+i*37%3000)
	}
	e := rig.StartExporter(t, "--proxmox.dir="+cluster.Write(t, t.TempDir()), "--proxmox.max-sample-age=0s",
		"--kubernetes.dump="+rig.WriteFile(t, "dump.json", nodes.String()), "--web.enable-node-detail")

	b := newBrowser(t)
	b.follow(chromedp.Navigate(e.URL))
	b.wantText(".findings", "Host pve02 is offline.", markup)
	b.wantText(".hosts", "pve31", markup)
	if n := run(b, chromedp.Evaluate[int](`document.querySelectorAll(".guest").length`)); n > 200 {
		t.Errorf("the overview shows %d guests, and so sums up nothing", n)
	}
	b.inspect("large")

	b.click("311 more guests")
	b.wantText(".hosts", "pve00", "vm-9984")
	b.inspect("host")
	b.search("node-896")
	b.click("node-896")
	b.wantText("#placement", "pve00", "VM 10856")
}

func TestViewsNeedThePassword(t *testing.T) {
	// The hash is of "secret".
	config := rig.WriteFile(t, "web.yml", "basic_auth_users: {ops: $2a$04$GoR4DHofyNIbxn4OZvkRkencbstEpKD8uWJFTIsKtWq8CM8ImQ1e6}")
	address := rig.FreeAddress(t)
	rig.Start(t, exec.Command(rig.Binary(t), "--demo", "--web.config.file="+config, "--web.listen-address="+address))
	for _, path := range []string{"/", "/api/v1/stack", "/clusters/kubernetes/nodes/cp1", "/api/v1/clusters/kubernetes/nodes/cp1"} {
		rig.AwaitURL(t, "http://ops:secret@"+address+path)
		if _, err := rig.Get(t.Context(), "http://"+address+path); err == nil || !strings.Contains(err.Error(), "401 Unauthorized") {
			t.Errorf("%s without the password: %v", path, err)
		}
	}
}
