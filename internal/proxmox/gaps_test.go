package proxmox_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

type swappedFiles struct{ atomic.Pointer[fstest.MapFS] }

func (f *swappedFiles) Open(name string) (fs.File, error) { return f.Load().Open(name) }

func incompleteParts(t *testing.T, e *stacktest.Exporter) []string {
	t.Helper()
	var names []string
	for _, part := range e.Sources.Snapshot(t.Context(), e.Collectors.Needs()).Proxmox[0].Parts {
		if part.Incomplete {
			names = append(names, part.Name)
		}
	}
	return names
}

func TestFileIsIncompleteUntilItIsMended(t *testing.T) {
	for _, test := range []struct{ part, file, good, bad string }{
		{"status", ".vmlist", `"101"`, `"x101"`},
		{"config", "nodes/pve1/qemu-server/200.conf", "balloon: 2048", "balloon: much"},
		{"backup", "jobs.cfg", "02:00", "fortnightly"},
		{"replication", "replication.cfg", "200-0", "db"},
	} {
		t.Run(test.part, func(t *testing.T) {
			c, files := pvetest.Small(), &swappedFiles{}
			broken := c.Files()
			broken[test.file].Data = []byte(strings.Replace(string(broken[test.file].Data), test.good, test.bad, 1))
			files.Store(&broken)
			e := stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: files}}})
			// This read parses nothing that is cached.
			if got := incompleteParts(t, e); !slices.Equal(got, []string{test.part}) {
				t.Errorf("with bad input, the incomplete parts are %v", got)
			}
			mended := c.Files()
			mended[".version"] = &fstest.MapFile{Data: []byte(`{"starttime": 7}`)} // so that the configs are read again
			files.Store(&mended)
			if got := incompleteParts(t, e); got != nil {
				t.Errorf("once it is mended, the incomplete parts are %v", got)
			}
		})
	}
}

func TestReplyIsIncompleteUntilItIsMended(t *testing.T) {
	for _, test := range []struct{ part, path, data string }{
		{"status", "/cluster/resources", `[{"type":"node","node":"pve1","status":"online"},{"type":"qemu"}]`},
		{"ha", "/cluster/ha/resources", `[7]`},
		{"config", "/nodes/pve1/qemu/200/config", `{"balloon":"much"}`},
		{"replication", "/cluster/replication", `[{"guest":200}]`},
	} {
		t.Run(test.part, func(t *testing.T) {
			t.Parallel()
			server := pvetest.NewServer(t, pvetest.Small())
			server.Update(func(s *pvetest.State) {
				s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
					if r.URL.Path == "/api2/json"+test.path {
						fmt.Fprintf(w, `{"data":%s}`, test.data)
					}
					return r.URL.Path == "/api2/json"+test.path
				}
			})
			e := stacktest.Start(t, stacktest.API(server, "pve1"))
			if got := incompleteParts(t, e); !slices.Equal(got, []string{test.part}) {
				t.Errorf("with bad input, the incomplete parts are %v", got)
			}
			server.Update(func(s *pvetest.State) { s.Fault = nil })
			e.Advance(61 * time.Second)
			for deadline := time.Now().Add(time.Minute); incompleteParts(t, e) != nil; time.Sleep(50 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the part stays incomplete once it is mended")
				}
			}
		})
	}
}

func TestOnlineHostThatDoesNotAnswer(t *testing.T) {
	for _, test := range []struct {
		name, prefix string
		status       int
		want         string
	}{
		{"any call", "pve2/", 595, `host_unreadable{pve_host="pve2",part="config"} 1`},
		{"its task list", "pve2/tasks", 500, `host_unreadable{part="config"} absent`},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := pvetest.Small()
			c.BackupJobs = []pvetest.BackupJob{{All: true}}
			c.Nightly(2, 0, 102)
			server := pvetest.NewServer(t, c)
			e := stacktest.Start(t, stacktest.API(server, "pve1"))
			e.Scrape(t).Want(t, `host_unreadable absent`)

			server.Update(func(s *pvetest.State) {
				s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
					refused := strings.HasPrefix(r.URL.Path, "/api2/json/nodes/"+test.prefix)
					if refused {
						pvetest.Refuse(w, test.status, "refused")
					}
					return refused
				}
			})
			e.Advance(11 * time.Minute)
			e.Await(t, test.want+`
				host_unreadable{pve_host="pve2",part="backup_history"} 1
				host_unreadable{pve_host="pve1"} absent
				guest_backup_last_run_success{vmid="101"} 1
				guest_backup_last_run_success{vmid="102"} 0
				guest_backup_overdue{vmid="102"} 1
				guest_backup_last_run_success{vmid="112"} absent`)

			server.Update(func(s *pvetest.State) { s.Fault = nil })
			e.Advance(2 * time.Minute)
			e.Await(t, `
				host_unreadable absent
				guest_backup_last_run_success{vmid="112"} 1`)
		})
	}
}
