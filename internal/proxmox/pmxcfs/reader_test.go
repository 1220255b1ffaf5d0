package pmxcfs_test

import (
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

type openFunc func(name string) (fs.File, error)

func (f openFunc) Open(name string) (fs.File, error) { return f(name) }

func start(t *testing.T, files fs.FS) *stacktest.Exporter {
	t.Helper()
	return stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "/mnt/pve", FS: files}}})
}

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := pvetest.Small().Files()
	values := func(files fs.FS) map[string]float64 {
		return start(t, files).Scrape(t).Without("scrape_collector_duration*", "source_last_success*", "simulation_timestamp_seconds").Values()
	}
	want := values(clean)
	for way := range stacktest.Saved("") {
		saved := fstest.MapFS{}
		for name, f := range clean {
			saved[name] = file(stacktest.Saved(string(f.Data))[way])
		}
		if diff := cmp.Diff(want, values(saved)); diff != "" {
			t.Errorf("%s: %s", way, diff)
		}
	}
}

func TestUnreadableFolderIsDownWithAFix(t *testing.T) {
	with := func(name string, f *fstest.MapFile) fs.FS {
		files := pvetest.Small().Files()
		files[name] = f
		return files
	}
	for name, test := range map[string]struct {
		files       fs.FS
		reason, fix string
	}{
		"not mounted": {fstest.MapFS{}, "not_found", "systemctl status pve-cluster"},
		"denied":      {openFunc(func(string) (fs.File, error) { return nil, fs.ErrPermission }), "permission", "www-data; if it is in it, the folder is not mounted"},
		"empty list":  {with(".vmlist", file("")), "malformed", "/mnt/pve/.vmlist"},
		"no name":     {with(".members", file("{}")), "malformed", "no nodename"},
		"huge dump":   {with(".rrd", &fstest.MapFile{Data: make([]byte, 33<<20)}), "too_large", "limit of 32MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t, test.files)
			e.Scrape(t).Want(t, fmt.Sprintf(`
				source_up{part="status",pve_cluster="/mnt/pve"} 0
				source_up{part="ha"} 0
				source_errors_total{part="status",reason=%q} 2
				scrape_collector_success{collector="guest"} 0
				cluster_* absent
				host_* absent`, test.reason))
			e.WantOneLine(t, test.fix)
		})
	}
}

func TestBadLineIsCountedAndLoggedOnce(t *testing.T) {
	files := pvetest.Small().Files()
	files[".rrd"].Data = slices.Concat([]byte("\npve-vm-9.0/777:torn\n"), files[".rrd"].Data)
	e := start(t, files)
	e.Scrape(t).Want(t, `
		source_up{part="status"} 1
		source_errors_total{part="status",reason="skipped"} 2
		guest_running{vmid="101"} 1`)
	e.WantOneLine(t, "/mnt/pve/.rrd:2", "want 22")
}

func TestOldCopySaysHowToReadIt(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Time = time.Now().Add(-time.Hour).Unix()
	e := start(t, cluster.Files())
	e.Scrape(t).Want(t, "source_up{part=\"status\"} 1\n guest_running absent")
	e.WantOneLine(t, "--proxmox.max-sample-age=0s")
}

func TestBrokenPartCostsOnlyItself(t *testing.T) {
	files := pvetest.Small().Files()
	e := start(t, files)
	files["ha/manager_status"] = file(`{"node_status":`)
	e.Scrape(t).Want(t, `
		source_up{part="ha"} 0
		source_up{part="status"} 1
		guest_ha_state absent
		host_maintenance absent
		cluster_imbalance_ratio absent
		host_loss_guest_headroom_bytes absent
		guest_expected_running{vmid="200"} 1
		guest_running{vmid="200"} 1`)
}

func TestTornDumpIsNeverServed(t *testing.T) {
	files := pvetest.Small().Files()
	var tears atomic.Int64
	e := start(t, openFunc(func(name string) (fs.File, error) {
		if name != ".rrd" || tears.Load() == 0 {
			return files.Open(name)
		}
		// Each torn copy looks valid, and differs from the last.
		torn := strings.ReplaceAll(string(files[name].Data), ":1.25:", fmt.Sprintf(":%d:", 70+tears.Add(-1)))
		return fstest.MapFS{name: file(torn)}.Open(name)
	}))
	tears.Store(3)
	e.Scrape(t).Want(t, `host_load1{pve_host="pve1"} 1.25`)
	tears.Store(100)
	e.Scrape(t).Want(t, "source_up{part=\"status\",pve_cluster=\"lab\"} 0\n host_load1 absent")
	if left := tears.Load(); left < 90 {
		t.Errorf("it read the dump %d times", 100-left)
	}
}

func TestHungReadIsGivenUpAndNotRepeated(t *testing.T) {
	files := pvetest.Small().Files()
	var daemon sync.RWMutex
	var opens atomic.Int64
	e := start(t, openFunc(func(name string) (fs.File, error) {
		opens.Add(1)
		daemon.RLock()
		defer daemon.RUnlock()
		return files.Open(name)
	}))
	daemon.Lock()
	opens.Store(0)
	for range 5 {
		seriestest.Parse(t, e.Text(t, 50*time.Millisecond)).Want(t, "source_up{part=\"status\"} 0\n guest_info absent")
	}
	if n := opens.Load(); n > 1 {
		t.Errorf("%d reads are in flight", n)
	}
	e.WantOneLine(t, "has not returned", "pve-cluster")
	daemon.Unlock()
	e.Scrape(t).Want(t, `source_up{part="status"} 1`)
}

func TestConfigsAreReadOnlyWhenTheyChange(t *testing.T) {
	cluster := pvetest.Small()
	files, configs := cluster.Files(), map[string]bool{}
	e := start(t, openFunc(func(name string) (fs.File, error) {
		if strings.Contains(name, "priv") {
			t.Errorf("opened %s", name)
		}
		if strings.HasPrefix(name, "nodes/") && strings.HasSuffix(name, ".conf") {
			configs[name] = true
		}
		return files.Open(name)
	}))

	clear(configs)
	cluster.Guest(201).OnBoot = false
	files = cluster.Files()
	e.Scrape(t).Want(t, `guest_onboot{vmid="201"} 0`)
	if got := slices.Collect(maps.Keys(configs)); !cmp.Equal(got, []string{"nodes/pve2/lxc/201.conf"}) {
		t.Errorf("after one edit it read %v", got)
	}

	files[".version"] = file(`{"starttime": 2}`)
	e.Scrape(t)
	if len(configs) != len(cluster.Guests) {
		t.Errorf("after a restart of the daemon it read only %v", configs)
	}
}

func TestStorageConfigDecidesWhatExists(t *testing.T) {
	files := pvetest.Small().Files()
	files["storage.cfg"] = file("nfs: nas\n\tnodes pve1;pve2\n\tcontent images\n\nlvm: gone\n\ndir: off\n\tdisable\n\ndir: local\n\tnodes pve1\n")
	start(t, files).Scrape(t).Want(t, `
		storage_info{pve_host="pve1",storage="nas",shared="true"} 1
		storage_info{pve_host="pve3",storage="nas"} absent
		storage_active{pve_host="pve3",storage="gone"} 0
		storage_capacity_bytes{storage="gone"} absent
		storage_info{storage="off"} absent
		storage_active{pve_host="pve2",storage="local"} 1`)
}

func TestLocalReplicationState(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Replications = append(cluster.Replications, pvetest.Replication{VMID: 201, Target: "pve1"})
	state := fstest.MapFS{"pve-replication-state.json": file(`{"200":{"local/pve2":{"fail_count":3,"last_sync":5}},"201":{"local/pve1":{"fail_count":9}}}`)}
	reader := pmxcfs.New(pmxcfs.Folder{FS: cluster.Files(), State: state}, proxmox.Options{
		Parts: []string{proxmox.PartStatus, proxmox.PartReplication}, Logger: slog.New(slog.DiscardHandler), Now: time.Now,
	})
	// The state of 201 is a leftover, since that guest is on another host now.
	jobs := reader.Snapshot(t.Context()).Cluster.Replications
	if len(jobs) != 2 || jobs[0].Failures.Value() != 3 || jobs[1].Failures.Known() {
		t.Errorf("got %+v", jobs)
	}
}

func TestNewPartThatTheFilesLackIsSkipped(t *testing.T) {
	snapshot := pmxcfs.New(pmxcfs.Folder{FS: pvetest.Small().Files()}, proxmox.Options{
		Parts: []string{proxmox.PartStatus, proxmox.PartVersion, "new"}, Logger: slog.New(slog.DiscardHandler), Now: time.Now,
	}).Snapshot(t.Context())
	if diff := cmp.Diff(health.SkippedParts{{Name: "new"}}, snapshot.Skipped); diff != "" || len(snapshot.Parts) != 1 {
		t.Errorf("parts %v, and skipped: %s", snapshot.Parts, diff)
	}
}
