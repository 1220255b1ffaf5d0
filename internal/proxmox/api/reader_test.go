package api_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// breakAt makes the endpoint, or all if it is empty, answer with fault on the paths that hold part.
func breakAt(server *pvetest.Server, endpoint, part string, fault http.HandlerFunc) {
	server.Update(func(s *pvetest.State) {
		s.Fault = func(at string, w http.ResponseWriter, r *http.Request) bool {
			hit := (endpoint == "" || endpoint == at) && strings.Contains(r.URL.Path, part)
			if hit {
				fault(w, r)
			}
			return hit
		}
	})
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func trickle(w http.ResponseWriter, r *http.Request) {
	for fmt.Fprint(w, `{"data":[`); r.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
		fmt.Fprint(w, " ")
		_ = http.NewResponseController(w).Flush()
	}
}

func reply(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func refuse(code int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { pvetest.Refuse(w, code, text) }
}

func count(calls []string, part string) int {
	return len(slices.DeleteFunc(slices.Clone(calls), func(call string) bool { return !strings.Contains(call, part) }))
}

func TestFailureIsOneLineWithCauseAndFix(t *testing.T) {
	t.Parallel()
	const grant = "pveum acl modify / --tokens 'monitor@pve!exporter' --roles PVEAuditor"
	fault := func(part string, h http.HandlerFunc) func(*pvetest.Server) {
		return func(s *pvetest.Server) { breakAt(s, "", part, h) }
	}
	privileges := func(granted ...string) func(*pvetest.Server) {
		return func(s *pvetest.Server) { s.Update(func(s *pvetest.State) { s.Privileges = granted }) }
	}
	for name, test := range map[string]struct {
		prepare    func(*pvetest.Server)
		cause, fix string
	}{
		"wrong token":  {func(s *pvetest.Server) { s.Update(func(s *pvetest.State) { s.Token = "other" }) }, "401", "pveum user token list"},
		"no ACL":       {privileges(), "Sys.Audit", grant},
		"blind to VMs": {privileges("Sys.Audit", "Datastore.Audit"), "lacks VM.Audit", grant},
		"not propagated": {func(s *pvetest.Server) {
			privileges("Sys.Audit")(s)
			breakAt(s, "", "permissions", reply(`{"data":{"/":{"Sys.Audit":0,"VM.Audit":0}}}`))
		}, "lacks VM.Audit", grant},
		"unknown CA":        {func(s *pvetest.Server) { s.CAFile = "" }, "unknown authority", "pve-root-ca.pem"},
		"another CA":        {func(s *pvetest.Server) { _ = writeOtherCA(s.CAFile) }, "unknown authority", "ACME certificate, leave out --proxmox.ca-file"},
		"token as its file": {func(s *pvetest.Server) { s.TokenFile = pvetest.Token }, "monitor@pve!exporter=<secret>", "a file that holds the token"},
		"echoed secret":     {fault("resources", refuse(500, strings.Repeat("-", 180)+pvetest.Secret)), "-<secret>", "journalctl"},
		"no host":           {fault("resources", reply(`{"data":[]}`)), "lists no host", "pve-cluster"},
		"pvedaemon stopped": {fault("status", refuse(595, "Connection refused")), "595", "systemctl status pvedaemon"},
		"not a token":       {func(s *pvetest.Server) { s.TokenFile = s.CAFile }, "does not hold an API token", "USER@REALM!NAME=SECRET"},
		"login page":        {fault("", reply("<html>Sign in, "+pvetest.Secret)), "not the JSON", "login page"},
		"null data":         {fault("resources", reply(`{"data":null}`)), "not the JSON", "https://HOST:8006"},
		"cut reply":         {fault("resources", reply(`{"data":[{"type":"node","node":"pve1"}`)), "cut short", "check"},
		"echoed token":      {fault("", refuse(500, "bad header "+pvetest.Token)), "bad header", "journalctl"},
		"one-letter secret": {func(s *pvetest.Server) {
			_ = os.WriteFile(s.TokenFile, []byte("a@pve!b=e"), 0o600)
			breakAt(s, "", "", refuse(500, "seen a@pve!b=e"))
		}, "seen a@pve!b=<secret>", "journalctl"},
		"redirect": {fault("status", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/api2/json/version", http.StatusFound)
		}), "302", "redirects are not followed"},
		"oversized": {fault("resources", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(1<<30))
		}), "limit of 64MiB", "check"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := pvetest.NewServer(t, pvetest.Small())
			test.prepare(server)
			e := stacktest.Start(t, stacktest.API(server, "pve1"))
			text := e.Text(t, 20*time.Second)
			seriestest.Parse(t, text).Want(t, "source_up{part=\"status\",pve_cluster=\"127.0.0.1\"} 0\n host_* absent")
			e.WantOneLine(t, test.cause, test.fix)
			if strings.Contains(text+e.Log(), pvetest.Secret) || slices.Contains(server.Calls(), "/version") {
				t.Errorf("the token went astray:\n%s", e.Log())
			}
		})
	}
}

func TestSlow401OutlastsAShortScrape(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	server.Update(func(s *pvetest.State) { s.Token = "other" })
	for deadline := time.Now().Add(time.Minute); !strings.Contains(e.Log(), "401") && time.Now().Before(deadline); {
		seriestest.Parse(t, e.Text(t, 200*time.Millisecond)).Want(t, `source_up{part="status"} 0`)
	}
	if !strings.Contains(e.Log(), "401") {
		t.Errorf("the cause never showed:\n%s", e.Log())
	}
}

func TestPermissionsTakenAndGivenBack(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	for _, step := range []struct{ granted, want string }{
		{"Sys.Audit Datastore.Audit Pool.Audit", "source_up{part=\"status\"} 0\n host_guests absent"},
		{"Sys.Audit VM.Audit", `
			source_up{part="status"} 1
			source_up{part="storage"} 0
			source_up{part="pools"} 0
			guest_info{vmid="101",pool="k8s"} 1
			guest_backup_scheduled{vmid="101"} absent
			guest_backup_scheduled{vmid="200"} 1`},
		{"Sys.Audit VM.Audit Datastore.Audit Pool.Audit", "source_up{part=\"storage\"} 1\n guest_backup_scheduled{vmid=\"101\"} 1"},
	} {
		server.Update(func(s *pvetest.State) { s.Privileges = strings.Fields(step.granted) })
		e.Scrape(t).Want(t, step.want)
	}
}

func TestTokenFileIsReadAgainAsSaved(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	for way := range stacktest.Saved("") {
		token := fmt.Sprintf("a.b@example.org@sso!t=%x", way)
		server.Update(func(s *pvetest.State) { s.Token = token })
		if err := os.WriteFile(server.TokenFile, []byte(stacktest.Saved(token + "\n")[way]), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := e.Scrape(t).Check(`source_up{part="status"} 1`); err != nil {
			t.Errorf("%s: %v", way, err)
		}
	}
}

func TestFailoverWithinOneScrapeLosesNoSeries(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*pvetest.Server){
		"stopped":  func(s *pvetest.Server) { s.Stop("pve1") },
		"hangs":    func(s *pvetest.Server) { breakAt(s, "pve1", "", hang) },
		"trickles": func(s *pvetest.Server) { breakAt(s, "pve1", "resources", trickle) },
		"cuts replies": func(s *pvetest.Server) {
			breakAt(s, "pve1", "resources", reply(`{"data":[{"type":"node","node":"pve1"},`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := pvetest.NewServer(t, pvetest.Small())
			e := stacktest.Start(t, stacktest.API(server, "pve1", "pve2"))
			series := func() []string {
				return slices.Sorted(maps.Keys(seriestest.Parse(t, e.Text(t, 9*time.Second)).Values()))
			}
			before := series()
			fail(server)
			if diff := cmp.Diff(before, series()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestQuorateEndpointIsPreferred(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	server.Update(func(s *pvetest.State) { s.Minority = []string{"pve1"} })
	e := stacktest.Start(t, stacktest.API(server, "pve1", "pve2"))
	e.Scrape(t).Want(t, "cluster_quorate 1\n host_state{pve_host=\"pve1\",state=\"offline\"} 1")
	breakAt(server, "pve2", "", hang)
	e.Scrape(t).Want(t, "cluster_quorate 0\n host_state{pve_host=\"pve2\",state=\"unknown\"} 1")
}

func TestEndpointOfAnotherClusterIsRefused(t *testing.T) {
	t.Parallel()
	server, other := pvetest.NewServer(t, pvetest.Small()), pvetest.NewServer(t, pvetest.Large(1, 1))
	c := stacktest.API(server, "pve1")
	c.Proxmox[0].URLs = append(c.Proxmox[0].URLs, other.URL("pve00"))
	e := stacktest.Start(t, c)
	server.Stop("pve1")
	e.Scrape(t).Want(t, "source_up{part=\"status\",pve_cluster=\"lab\"} 0\n guest_info absent")
	e.WantOneLine(t, "belongs to")
}

func TestHungHACostsOnlyHA(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	breakAt(server, "", "/ha/", hang)
	seriestest.Parse(t, e.Text(t, 8*time.Second)).Want(t, "source_up{part=\"ha\"} 0\n guest_running{vmid=\"200\"} 1\n guest_expected_running{vmid=\"200\"} 1")
}

func TestBadRowLosesOnlyItself(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	breakAt(server, "", "/cluster/resources", reply(`{"success":1,"data":[{"type":"node","node":"pve1"},
		{"type":"qemu","vmid":101,"node":"pve1","maxmem":"lots"}, 7, {"type":"lxc","node":"pve1"}, {"type":"new-kind","node":"pve1"},
		{"type":"qemu","vmid":"111","node":"pve1","name":2024,"status":"running","maxcpu":"4","cpu":"0.5","mem":"","template":false}]}`))
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	e.Scrape(t).Want(t, `
		# Three rows in each of three reads: the first, one for the replication jobs, and this.
		source_errors_total{part="status",reason="skipped"} 9
		guest_info{vmid="111",name="2024"} 1
		guest_info{vmid="101"} absent
		guest_cpu_usage_cores 2
		guest_memory_usage_bytes absent`)
}
