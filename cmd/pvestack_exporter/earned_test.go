package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

// replaying serves a file of testdata/replies, which maps API paths to their data, and returns the flags that read it.
func replaying(t *testing.T, name string) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/replies/" + name + ".json")
	var replies map[string]json.RawMessage
	if err == nil {
		err = json.Unmarshal(data, &replies)
	}
	if err != nil {
		t.Fatal(err)
	}
	server := pvetest.NewServer(t, pvetest.Small())
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			if reply, ok := replies[strings.TrimPrefix(r.URL.Path, "/api2/json")]; ok {
				fmt.Fprintf(w, `{"data": %s}`, reply)
			} else {
				pvetest.Refuse(w, http.StatusNotImplemented, "Method not implemented")
			}
			return true
		}
	})
	return append(server.Flags("pve1"), "--proxmox.max-sample-age=0s")
}

// wantRun runs a command, and checks its exit status and that it prints each text, or not one that starts with "!".
func wantRun(t *testing.T, source []string, command string, code int, texts ...string) {
	t.Helper()
	got := execute(t, slices.Concat(strings.Fields(command), source)...)
	ok := got.code == code
	for _, text := range texts {
		text, unwanted := strings.CutPrefix(text, "!")
		ok = ok && strings.Contains(oneLine(got.stdout), text) != unwanted
	}
	if !ok {
		t.Errorf("%s: want exit %d and %q, got exit %d:\n%.2500s\n%s", command, code, texts, got.code, got.stdout, got.stderr)
	}
}

func TestCephFlagsThatStopIO(t *testing.T) {
	wantRun(t, replaying(t, "ceph-flags-that-stop-io"), "report --host=a", 1, "now? No.", "nodown")
	paused := replaying(t, "ceph-flags-that-stop-io-paused")
	wantRun(t, paused, "report --fail-on=critical", 1, "CRITICAL", "pause")
	wantRun(t, paused, "report --whole", 1, "pause")
}

func TestHostThatShutsDownCountsForNothing(t *testing.T) {
	source := replaying(t, "other-host-shutting-down")
	wantRun(t, source, "report --host=a", 1, "now? No.", "quorum")
	wantRun(t, source, "plan --host=a", 1, "a cannot go", "! to b.")
	wantRun(t, source, "report --whole", 1, "shutting down")
}

func TestSnippetsStayBehind(t *testing.T) {
	wantRun(t, replaying(t, "snippets-stay-behind"), "report --host=a", 1, "now? No.", "HA cannot recover")
	wantRun(t, replaying(t, "snippets-stay-behind-local"), "report --host=a", 1, "cannot be known", "copies of their snippets")
}

func TestReplicaThatIsWeeksOld(t *testing.T) {
	source := replaying(t, "replica-weeks-old")
	wantRun(t, source, "report --host=a", 1, "now? No.", "days old", "is lost")
	wantRun(t, source, "plan --host=a", 0, "must first replicate")
}

// serving serves Small, without its backup under way, after a change.
func serving(t *testing.T, change func(*pvetest.State)) []string {
	t.Helper()
	c := pvetest.Small()
	c.Guest(200).Lock = ""
	server := pvetest.NewServer(t, c)
	server.Update(change)
	return server.Flags("pve1")
}

func refusing(part string, code int) func(string, http.ResponseWriter, *http.Request) bool {
	return func(_ string, w http.ResponseWriter, r *http.Request) bool {
		hit := strings.Contains(r.URL.Path, part)
		if hit {
			pvetest.Refuse(w, code, "it is broken")
		}
		return hit
	}
}

func TestAYesIsEarned(t *testing.T) {
	withCeph := func(s *pvetest.State) { s.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3") }
	twoAndQDevice := func(s *pvetest.State) {
		s.Guests = slices.DeleteFunc(s.Guests, func(g pvetest.Guest) bool { return g.Host == "pve3" })
		s.Hosts = s.Hosts[:2]
		s.QDevice = "Connected"
	}
	rule := func(settings map[string]string) func(*pvetest.State) {
		return func(s *pvetest.State) {
			settings["resources"], settings["strict"] = "vm:200", "1"
			s.HA.Rules = []pvetest.HARule{{Kind: "node-affinity", ID: "rule", Settings: settings}}
		}
	}
	config := func(key, value string) func(*pvetest.State) {
		return func(s *pvetest.State) { s.Guest(200).Config = map[string]string{key: value} }
	}
	cephDown := func(s *pvetest.State) {
		withCeph(s)
		s.Fault = refusing("/ceph/", http.StatusInternalServerError)
	}
	agentStopped := func(s *pvetest.State) { s.Host("pve2").AgentAge, s.Host("pve3").AgentAge = 600, 600 }
	const host, unknown = "report --host=pve1", "cannot be known"
	for _, tt := range []struct {
		name    string
		change  func(*pvetest.State)
		command string
		code    int
		says    []string
	}{
		{"a healthy stack needs no flag", withCeph, host, 0, []string{"now? Yes"}},
		{"Ceph does not answer", cephDown, host, 1, []string{unknown, "it is broken"}},
		{"nor is the stack whole then", cephDown, "report --whole", 1, []string{"it is broken"}},
		{"nor can a round begin", cephDown, "plan --host=pve1", 1, []string{"cannot be judged"}},
		{"Ceph lists no pool", func(s *pvetest.State) { withCeph(s); s.Health.Ceph.Pools = nil }, host, 1, []string{unknown}},

		{"the peer has the QDevice's vote", twoAndQDevice, host, 0, []string{"now? Yes"}},
		{"its daemon is stopped on the peer", func(s *pvetest.State) {
			twoAndQDevice(s)
			s.QDeviceStoppedOn = []string{"pve2"}
		}, host, 1, []string{"now? No.", "quorum"}},
		{"the peer's vote cannot be seen", func(s *pvetest.State) {
			twoAndQDevice(s)
			s.Fault = refusing("/report", http.StatusInternalServerError)
		}, host, 1, []string{unknown}},

		{"a negative rule allows the other hosts", rule(map[string]string{"nodes": "pve2", "affinity": "negative"}), "plan --host=pve1", 0, []string{"VM 200 (db) to pve3"}},
		{"a rule with a key from the future", rule(map[string]string{"nodes": "pve1,pve2", "weight": "3"}), host, 1, []string{unknown}},
		{"no HA agent runs elsewhere", agentStopped, "plan --host=pve1", 1, []string{"cannot go", "pve-ha-lrm"}},

		{"a VirGL display", func(s *pvetest.State) { s.Guest(101).Config = map[string]string{"vga": "virtio-gl"} }, "plan --host=pve1", 0, []string{"VirGL", "!Migrate VM 101"}},
		{"a key from the future", config("quantum0", "on"), host, 1, []string{unknown, "quantum0"}},
		{"the host does not answer", func(s *pvetest.State) { s.Fault = refusing("/nodes/pve2/", 595) }, "report --host=pve2", 1, []string{unknown}},

		{"a collector that is off is a gap", withCeph, host + " --no-collector.storage", 1, []string{unknown, "Leave out --no-collector.storage"}},
		{
			"a collector that is off hides a host", func(s *pvetest.State) { s.Host("pve3").Offline = true },
			"report --whole --no-collector.host", 1,
			[]string{"--no-collector.host"},
		},
		{"a host that has not booted anew", withCeph, "report --whole --booted-after=pve1=2024-01-01T00:00:00Z", 1, []string{"has not booted since"}},
		{"a host that has", withCeph, "report --whole --booted-after=pve1=2023-01-01T00:00:00Z", 0, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			wantRun(t, serving(t, tt.change), tt.command, tt.code, tt.says...)
		})
	}
}

func TestAcceptInTheConfigFileHoldsForEveryCommand(t *testing.T) {
	cases, err := filepath.Abs("testdata/cases")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "config.yml")
	write := func(accept string) []string {
		text := fmt.Sprintf("proxmox: [{dir: %q, max_sample_age: 0s}]\nkubernetes: [{dumps: [%q]}]\naccept:\n%s",
			cases+"/pve", cases+"/other-replica-not-ready.json", accept)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return []string{"--config.file=" + path}
	}
	source := write("  - loss_workload:namespace=default,workload=web\n")
	seriestest.Parse(t, execute(t, append(source, "collect")...).stdout).Want(t, `
		host_loss_verdict{pve_host="a",verdict="unknown"} 1
		host_loss_not_checked{pve_host="a",what="budgets"} 1
		host_loss_safe{pve_host="a"} absent
		accepted_finding{check="loss_workload",pve_host="a",workload="web"} 1`)

	source = write("  - loss_workload:namespace=default,workload=web\n  - not_checked:what=budgets\n")
	wantRun(t, source, "report --host=a", 0, "Yes, with what you accept.")
	wantRun(t, source, "report", 0, "Accepted.")
	seriestest.Parse(t, execute(t, append(source, "collect")...).stdout).Want(t, `
		host_loss_verdict{pve_host="a",verdict="yes"} 1
		host_loss_not_checked{pve_host="a"} absent`)

	if got := execute(t, append(write("  - loss_work\n"), "--config.check")...); got.code != 2 || !strings.Contains(got.stderr, "there is no check") {
		t.Errorf("got %+v", got)
	}
}
