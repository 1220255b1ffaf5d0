package pbs_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func alone(t *testing.T, source config.PBS) *stacktest.Exporter {
	t.Helper()
	return stacktest.Start(t, &config.Config{PBS: []config.PBS{source}})
}

func TestServerAlone(t *testing.T) {
	const hour = 3600
	now := time.Now().Unix()
	for name, describe := range map[string]func(*pbstest.State) string{
		"healthy": func(*pbstest.State) string {
			return `
				source_up{source="pbs",pbs_server="pbs1",part="backups"} 1
				scrape_collector_success{collector="pbs"} 1
				pbs_privilege_missing absent
				pbs_datastore_active{pbs_server="pbs1",datastore="main"} 1
				pbs_datastore_capacity_bytes 4398046511104
				pbs_datastore_usage_bytes 1099511627776
				pbs_datastore_full_timestamp_seconds absent
				pbs_job_last_run_success{type="gc",id="main"} 1
				pbs_job_overdue{type="verify",id="verify-main"} 0`
		},
		"results of jobs": func(s *pbstest.State) string {
			s.Job("gc").State, s.Job("verify").State = "WARNINGS: 2", "unknown"
			s.Job("prune").Disabled = true
			s.Jobs = append(s.Jobs,
				pbstest.Job{Type: "sync", ID: "out", Datastore: "main", Push: true, State: "client error", End: 1798000000},
				pbstest.Job{Type: "tape", ID: "weekly", Datastore: "main", Next: now + hour})
			return `
				pbs_job_last_run_success{type="gc"} 1
				pbs_job_last_run_success{type="verify"} 0
				pbs_job_*{type="prune"} absent
				pbs_job_last_run_success{type="sync"} 0
				pbs_job_last_run_timestamp_seconds{type="sync"} 1798000000
				pbs_job_overdue{type="sync"} absent
				pbs_job_last_run_success{type="tape"} absent
				pbs_job_overdue{type="tape"} 0`
		},
		"late jobs": func(s *pbstest.State) string {
			s.Job("gc").Next, s.Job("prune").Next = now-hour/2, now-2*hour
			s.Job("verify").Next, s.Job("verify").Running = now-2*hour, true
			return `
				pbs_job_overdue{type="gc"} 0
				pbs_job_overdue{type="prune"} 1
				pbs_job_overdue{type="verify"} 0`
		},
		"a version that has no push jobs": func(s *pbstest.State) string {
			s.Old = true
			s.Jobs = append(s.Jobs, pbstest.Job{Type: "sync", ID: "in", Datastore: "main", State: "OK"})
			return `pbs_job_last_run_success{type="sync"} 1`
		},
		"datastores that are not as usual": func(s *pbstest.State) string {
			s.Datastores = append(s.Datastores,
				pbstest.Datastore{Name: "away", Total: 9, Maintenance: "offline,message=disk swap"},
				pbstest.Datastore{Name: "frozen", Total: 9, Maintenance: "type=read-only", FullAt: 4e9},
				pbstest.Datastore{Name: "usb", Total: 9, Mount: "notmounted"},
				pbstest.Datastore{Name: "cloud", Total: 9, S3: true, FullAt: 4e9})
			return `
				pbs_datastore_active{datastore="away"} 0
				pbs_datastore_maintenance{datastore="away",mode="offline"} 1
				pbs_datastore_active{datastore="frozen"} 1
				pbs_datastore_full_timestamp_seconds 4e9
				pbs_datastore_active{datastore="usb"} 0
				pbs_datastore_removable{datastore="usb"} 1
				pbs_datastore_active{datastore="cloud"} 1
				pbs_datastore_capacity_bytes{datastore="cloud"} absent
				scrape_collector_success{collector="pbs"} 1`
		},
		"one dead disk costs only its datastore": func(s *pbstest.State) string {
			s.Datastores = append(s.Datastores, pbstest.Datastore{Name: "dead", Broken: true})
			return `
				pbs_datastore_active{datastore="dead"} 0
				pbs_datastore_usage_bytes{datastore="main"} 1099511627776`
		},
		"the role Audit on the root hides sync and tape jobs": func(s *pbstest.State) string {
			s.ACL = map[string][]string{"/": {"Datastore.Audit", "Sys.Audit"}}
			return `
				pbs_privilege_missing{path="/remote",privilege="Remote.Audit"} 1
				pbs_privilege_missing{path="/tape",privilege="Tape.Audit"} 1
				pbs_privilege_missing{privilege="Datastore.Audit"} absent`
		},
		"a deeper ACL replaces the role": func(s *pbstest.State) string {
			s.ACL["/datastore/main"] = []string{"Datastore.Backup"}
			return `
				pbs_privilege_missing{path="/datastore/main",privilege="Datastore.Audit"} 1
				pbs_datastore_active absent`
		},
		"a list of jobs fails": func(s *pbstest.State) string {
			s.Fault = func(w http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "/prune") {
					http.Error(w, "cannot parse prune.cfg", http.StatusBadRequest)
				}
				return strings.HasSuffix(r.URL.Path, "/prune")
			}
			return `
				source_up{part="jobs"} 0
				pbs_job_last_run_success{type="verify"} 1`
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state := pbstest.Healthy()
			want := describe(state)
			alone(t, pbstest.NewServer(t, state).Config()).Scrape(t).Want(t, want)
		})
	}
}

func TestJobsOverTime(t *testing.T) {
	t.Parallel()
	state := pbstest.Healthy()
	state.Job("verify").State = "verification failed"
	state.Job("gc").State = "" // as it shows while it has only ever failed
	server := pbstest.NewServer(t, state)
	e := alone(t, server.Config())
	server.Update(func(s *pbstest.State) {
		s.Job("verify").Running = true
		s.Job("verify").Next += 3 * 86400
		s.Job("gc").Next += 3 * 86400 // the server counts it from now
	})
	e.Advance(49 * time.Hour)
	e.Await(t, `
		pbs_job_overdue{type="gc"} 1
		pbs_job_overdue{type="verify"} 0
		pbs_job_last_run_success{type="verify"} 0`)
}

func TestAccessFaultsNameTheirFix(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*config.PBS)
		words  []string
	}{
		"no pin":      {func(c *config.PBS) { c.Fingerprint = "" }, []string{"unknown authority", "--pbs.fingerprint"}},
		"another pin": {func(c *config.PBS) { c.Fingerprint = strings.Repeat("ab", 32) }, []string{"not the pinned one", "cert info"}},
		"a wrong secret": {
			func(c *config.PBS) { c.TokenFile, c.Token = "", pbstest.Token+"0" }, []string{"401", "user list-tokens 'monitor@pbs'"},
		},
		"the token in place of its file": {func(c *config.PBS) { c.TokenFile = pbstest.Token }, []string{"cannot read the token file"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := pbstest.NewServer(t, pbstest.Healthy()).Config()
			test.change(&source)
			e := alone(t, source)
			e.Scrape(t).Want(t, "source_up{part=\"jobs\"} 0\npbs_* absent")
			e.WantOneLine(t, test.words...)
			if strings.Contains(e.Log(), pbstest.Secret) {
				t.Errorf("the log has the secret: %s", e.Log())
			}
		})
	}
}

func TestTokenAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	source := pbstest.NewServer(t, pbstest.Healthy()).Config()
	source.Fingerprint = strings.ToUpper(source.Fingerprint)
	texts := stacktest.Saved(pbstest.Token + "\n")
	texts["as a header"] = "PBSAPIToken=" + pbstest.Token
	texts["as for Proxmox VE"] = strings.Replace(pbstest.Token, ":", "=", 1)
	for way, text := range texts {
		if err := os.WriteFile(source.TokenFile, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := alone(t, source).Scrape(t).Check(`source_up{part="status"} 1`); err != nil {
			t.Errorf("%s: %v", way, err)
		}
	}
}

func TestMatch(t *testing.T) {
	servers := []pbs.Identity{
		{Host: "192.0.2.1", Port: "8007", Fingerprint: "aa"},
		{Host: "clone1", Port: "8007", Fingerprint: "bb"},
		{Host: "clone2", Port: "8007", Fingerprint: "bb"},
		{Host: "pbs.example.org", Port: "8007", Fingerprint: "cc"},
	}
	for name, test := range map[string]struct {
		server, fingerprint string
		want                int
	}{
		"by another address":               {"198.51.100.1", "aa", 0},
		"by address, without a pin":        {"192.0.2.1", "", 0},
		"another site with the address":    {"192.0.2.1", "dd", -1},
		"one of two clones":                {"clone2", "bb", 2},
		"either of two clones":             {"192.0.2.9", "bb", -1},
		"by name, with a pin that expired": {"pbs.example.org", "dd", 3},
	} {
		if got := pbs.Match(proxmox.Repository{Server: test.server, Port: "8007", Fingerprint: test.fingerprint}, servers); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}
