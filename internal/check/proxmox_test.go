package check_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func proxmoxFolder(t *testing.T, name string) *stacktest.Exporter {
	t.Helper()
	source := config.Proxmox{Dir: filepath.Join("testdata/proxmox", name, "pve"), MaxSampleAge: new(config.Duration(0))}
	return stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{source}})
}

// proxmoxAPI has an endpoint for each file, which maps paths to their data.
func proxmoxAPI(t *testing.T, files ...string) *stacktest.Exporter {
	t.Helper()
	var hosts []string
	replies := map[string]map[string]json.RawMessage{}
	for i, name := range files {
		var paths map[string]json.RawMessage
		data, err := os.ReadFile(filepath.Join("testdata/proxmox", name))
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(data, &paths); err != nil {
			t.Fatal(err)
		}
		hosts = append(hosts, fmt.Sprint("pve", i+1))
		replies[hosts[i]] = paths
	}
	server := pvetest.NewServer(t, pvetest.Small())
	server.Update(func(s *pvetest.State) {
		s.Fault = func(endpoint string, w http.ResponseWriter, r *http.Request) bool {
			if data, ok := replies[endpoint][strings.TrimPrefix(r.URL.Path, "/api2/json")]; ok {
				fmt.Fprintf(w, `{"data":%s}`, data)
			} else {
				pvetest.Refuse(w, 501, "Method not implemented")
			}
			return true
		}
	})
	return stacktest.Start(t, stacktest.API(server, hosts...))
}

// wantProxmoxFindings takes the start of each finding, as "severity check message fix".
func wantProxmoxFindings(t *testing.T, e *stacktest.Exporter, want ...string) {
	t.Helper()
	var got []string
	for _, f := range findingsOf(e.Sources.Snapshot(t.Context(), e.Collectors.Needs()), check.Options{Enabled: func(string) bool { return true }}) {
		got = append(got, fmt.Sprintf("%s %s %s %s", f.Severity, f.Check, f.Message, f.Fix))
	}
	for i := range max(len(got), len(want)) {
		if len(got) != len(want) || !strings.HasPrefix(got[i], want[i]) {
			t.Fatalf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func TestPausedAndFrozenVMsHoldMemory(t *testing.T) {
	e := proxmoxFolder(t, "paused-and-frozen-vms")
	e.Scrape(t).Want(t, `
		host_memory_allocation_ratio{pve_host="a"} 0.75
		guest_state{vmid="101",state="io-error"} 1
		# The others have 96 GiB free, for 48.
		host_loss_guest_headroom_bytes{pve_host="a",guests="all"} 51539607552`)
	wantProxmoxFindings(t, e, "critical guest_io_error VM 101 (vm101) on a is frozen by an I/O error, most often from a full or lost storage. Mend the storage, then run qm resume 101 on a.")
}

func TestPausedVMIsResumedNotStarted(t *testing.T) {
	c := pvetest.Small()
	c.BackupJobs, c.Guest(101).State, c.Guest(102).State = []pvetest.BackupJob{{All: true}}, "paused", "io-error"
	wantProxmoxFindings(t, stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: c.Files()}}}),
		"critical guest_io_error VM 102", "warning guest_not_running VM 101 (cp1) on pve1 should be running but is paused. Run qm resume 101 on pve1.")
}

func TestZFSCacheGivesWay(t *testing.T) {
	e := proxmoxFolder(t, "zfs-cache")
	// Each of two hosts has 10 GiB unused, and 114 of cache that shrinks to 4. The VM has 32.
	e.Scrape(t).Want(t, fmt.Sprint(`host_loss_guest_headroom_bytes{pve_host="a",guests="ha"} `, int64(2*(10+110)-32)<<30))
	wantProxmoxFindings(t, e)
}

func TestLeftoverHostFolderIsNoHost(t *testing.T) {
	e := proxmoxFolder(t, "leftover-host-folder")
	e.Scrape(t).Want(t, "*{pve_host=\"oldname\"} absent\n *{vmid=\"501\"} absent\n host_state{pve_host=\"solo\",state=\"online\"} 1")
	wantProxmoxFindings(t, e, "warning guest_orphaned VM 501 (forgotten) belongs to host oldname, which is no member of solo")
}

func TestOvercommittedHost(t *testing.T) {
	e := proxmoxFolder(t, "host-overcommitted")
	e.Scrape(t).Want(t, `host_memory_promised_ratio{pve_host="a"} 1.125`)
	wantProxmoxFindings(t, e, "warning host_overcommitted Host a has 64 GiB of memory, and has promised its VMs 72 GiB")

	c := pvetest.Small()
	c.BackupJobs = []pvetest.BackupJob{{All: true}}
	c.Guest(111).Memory, c.Guest(111).Balloon, c.Guest(201).Memory = 200*pvetest.GiB, 26*pvetest.GiB, 130*pvetest.GiB
	stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: c.Files()}}}).Scrape(t).Want(t, `
		# 4 GiB, and floors of 26 and 2, on 128.
		host_memory_promised_ratio{pve_host="pve1"} 0.25
		# 4 and 16 GiB; the container does not count.
		host_memory_promised_ratio{pve_host="pve2"} 0.15625`)
}

func TestMaintenanceAndHibernationAreDeliberate(t *testing.T) {
	wantProxmoxFindings(t, proxmoxFolder(t, "report-and-alerts-disagree"),
		"warning loss_quorum Losing a or b",
		"info host_maintenance Host c is offline in HA maintenance, so HA puts no guest there. When the work is done, run ha-manager crm-command node-maintenance disable c.")
}

func TestZeroCounterIsZeroOnlyForTheOlderSchema(t *testing.T) {
	e := proxmoxAPI(t, "zero-counter/api.json")
	e.Scrape(t).Want(t, "guest_disk_read_bytes_total 3\n guest_disk_written_bytes_total absent")
	var text strings.Builder
	cluster := e.Sources.Snapshot(t.Context(), e.Collectors.Needs()).Proxmox[0].Cluster
	if err := collector.NewCompat().Scrape(cluster, true, func(string) bool { return true }).Encode(&text, expo.Text{}); err != nil {
		t.Fatal(err)
	}
	seriestest.Parse(t, text.String()).Want(t, "pve_disk_write_bytes{id=\"qemu/100\"} 0\n pve_disk_written_bytes_total{id=\"qemu/100\"} 0")
}

func TestTwoStandaloneHostsAreTwoSources(t *testing.T) {
	e := proxmoxAPI(t, "two-standalone-hosts/api.json", "two-standalone-hosts/api2.json")
	e.Scrape(t).Want(t, `guest_info{pve_cluster="one",name="first"} 1`)
	e.WantOneLine(t, "two sources", "--config.file")

	if log := proxmoxAPI(t, "two-standalone-hosts/api.json", "two-standalone-hosts/api.json").Log(); log != "" {
		t.Errorf("two addresses of one host were logged:\n%s", log)
	}
}

func TestQDeviceWithoutAVote(t *testing.T) {
	e := proxmoxAPI(t, "qdevice-daemon-dead/failed.json")
	e.Scrape(t).Want(t, "cluster_qdevice_connected 0\n cluster_qdevice_configured 1")
	wantProxmoxFindings(t, e, "warning qdevice_disconnected")

	e = proxmoxAPI(t, "qdevice-daemon-dead/api.json")
	e.Scrape(t).Want(t, "cluster_host_votes 4\n cluster_qdevice_* absent")
	wantProxmoxFindings(t, e, "info qdevice_missing Proxmox cluster lab has 4 votes, and no QDevice answers to break a tie. Is one configured")
}

// findingsOf looks at the whole stack, with the loss of each host.
func findingsOf(snapshot *stack.Snapshot, options check.Options) []check.Finding {
	model := outage.New(snapshot)
	return check.Stack(model, options, model.EachHost(options.Terms, nil))
}
