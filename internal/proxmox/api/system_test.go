package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// replayHealth answers as the real daemons did in these states, where their reply was captured.
func replayHealth(t *testing.T, states ...string) *stacktest.Exporter {
	t.Helper()
	replies := map[string]json.RawMessage{}
	for _, state := range states {
		data, err := os.ReadFile(filepath.Join(seriestest.Samples(t, "proxmox/replies"), state, "api.json"))
		if err == nil {
			err = json.Unmarshal(data, &replies)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	server := pvetest.NewServer(t, pvetest.Small())
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			// The host's status is the cluster's, which alone was captured in each state.
			body, ok := replies[strings.NewReplacer("/api2/json", "", "/nodes/pve1/ceph/status", "/cluster/ceph/status").Replace(r.URL.Path)]
			var refusal struct {
				Status int
				Reason string
			}
			if ok && json.Unmarshal(body, &refusal) == nil && refusal.Status != http.StatusOK {
				pvetest.Refuse(w, refusal.Status, refusal.Reason)
			} else if ok {
				_, _ = w.Write(body)
			}
			return ok
		}
	})
	return stacktest.Start(t, stacktest.API(server, "pve1"))
}

func TestRealHostReplies(t *testing.T) {
	t.Parallel()
	scrape := replayHealth(t, "host", "host-without-zfs").Scrape(t)
	scrape.Want(t, fmt.Sprintf(`
		# 6.17.9 runs and 6.17.13 is installed. pve-manager and the kernel's series have updates.
		host_reboot_required{pve_host="pve1"} 1
		host_updates_pending{pve_host="pve1"} 2
		host_certificate_expiry_timestamp_seconds{pve_host="pve1",file="pve-root-ca.pem"} 2113490271
		host_service_running{pve_host="pve1",service="pvestatd"} 0
		host_service_running{pve_host="pve1",service="corosync"} 1
		host_service_running{pve_host="pve1",service="systemd-timesyncd"} absent
		host_zfs_pool_state{pve_host="pve1",zpool="tank",state="degraded"} 1
		host_zfs_pool_devices_with_errors{zpool="tank"} 2
		host_zfs_pool_data_errors{zpool="tank"} 0
		host_thin_pool_metadata_usage_ratio{pve_host="pve1",thin_pool="pve/data"} %v
		host_zfs_pool_state{pve_host="pve2"} absent
		host_thin_pool_metadata_usage_ratio{pve_host="pve2"} absent
		source_errors_total{part="zfs",reason="server"} 0
		scrape_collector_success{collector="system"} 1`, 182502555.0/8690597888))
	if offset := scrape.Value(t, `host_clock_offset_seconds{pve_host="pve1"}`) + float64(time.Now().Unix()); offset < 1798217481-2 || offset > 1798217481+120 {
		t.Errorf("the offset puts the host's clock at %f", offset)
	}
}

func TestRealCephReplies(t *testing.T) {
	t.Parallel()
	const none = "ceph_* absent\n source_up{part=\"ceph\"} absent\n source_part_skipped{part=\"ceph\",reason=\"unsupported\"} 1"
	for state, want := range map[string]string{
		"ceph-not-installed":     none,
		"ceph-not-initialized":   none,
		"ceph-no-monitor-quorum": "ceph_* absent\n source_up{part=\"ceph\"} 0\n scrape_collector_success{collector=\"system\"} 1",
		"ceph-host-down": `
			ceph_health{status="warn"} 1
			ceph_health{status="ok"} 0
			ceph_check{check="OSD_HOST_DOWN",severity="warn"} 1
			ceph_placement_groups{state="clean"} 8
			ceph_placement_groups{state="unclean"} 33
			ceph_placement_groups{state="inactive"} 24
			ceph_osds{pve_host="pve3",state="down"} 2
			ceph_osds{pve_host="pve1",state="down"} 0`,
		"ceph-3-2-noout": "ceph_check{check=\"OSDMAP_FLAGS\"} 1\n # It is muted.\n ceph_check{check=\"OSD_FLAGS\"} absent",
	} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			replayHealth(t, state).Scrape(t).Want(t, want)
		})
	}
}

func TestHealthOfHosts(t *testing.T) {
	t.Parallel()
	c := pvetest.Small()
	c.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3")
	*c.Health.Host("pve2") = pvetest.HostHealth{NewKernel: true, Updates: 3, ChecksumErrors: 7, DataErrors: 4, DiskHealth: "FAILED!", DiskWear: 120}
	c.Health.Host("pve3").ZFSState, c.Host("pve3").Skew = "SUSPENDED", 30
	server := pvetest.NewServer(t, c)
	server.Update(func(s *pvetest.State) { s.Strings = true })
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	scrape := e.Scrape(t)
	scrape.Want(t, `
		host_reboot_required{pve_host="pve1"} 0
		host_reboot_required{pve_host="pve2"} 1
		host_updates_pending{pve_host="pve2"} 3
		host_clock_offset_seconds{pve_host="pve1"} 0
		host_zfs_pool_devices_with_errors{pve_host="pve2"} 1
		host_zfs_pool_data_errors{pve_host="pve2"} 4
		host_zfs_pool_state{pve_host="pve3",state="suspended"} 1
		host_disk_healthy{pve_host="pve1",device="/dev/sda"} 1
		host_disk_healthy{pve_host="pve2",device="/dev/sda"} 0
		host_disk_healthy{device="/dev/sdb"} absent
		host_disk_life_left_ratio{device="/dev/sda"} absent
		host_disk_life_left_ratio{pve_host="pve2"} -0.2
		ceph_health{status="ok"} 1
		ceph_osds{pve_host="pve2",state="up"} 2`)
	if offset := scrape.Value(t, `host_clock_offset_seconds{pve_host="pve3"}`); offset <= 20 || offset > 30 {
		t.Errorf("an offset of 30 s reads %v", offset)
	}
	if count(server.Calls(), "/pve3/disks/zfs/") > 0 {
		t.Error("asked for the status of a suspended pool, which can hang")
	}

	// A reboot shows long before the packages are due again.
	server.Update(func(s *pvetest.State) {
		s.Health.Host("pve2").NewKernel = false
		s.Time = time.Now().Unix() - 100 // so the hosts' uptimes fall, and they seem to have booted since
	})
	e.Await(t, `host_reboot_required{pve_host="pve2"} 0`)
}

func TestKernelsAreComparedByNumber(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ running, installed, want string }{
		{"5.15.39-4-pve", "pve-kernel-5.15.102-1-pve", "1"},
		{"6.8.12-9-pve", "proxmox-kernel-6.8.12-10-pve-signed", "1"},
		{"6.8.12-9-pve", "proxmox-kernel-6.14.8-2-bpo12-pve-signed", "1"},
		{"6.8.12-10-pve", "proxmox-kernel-6.8.12-9-pve", "0"},
		{"6.8.12-9-pve", "proxmox-kernel-6.14", "absent"},
		{"6.1.0-18-amd64", "proxmox-kernel-6.8.12-9-pve", "absent"},
	} {
		server := pvetest.NewServer(t, pvetest.Large(1, 0))
		breakAt(server, "", "/apt/versions", reply(fmt.Sprintf(`{"data":[{"Package":"proxmox-ve","RunningKernel":%q},
			{"Package":"proxmox-kernel-9.9.9-9-pve","CurrentState":"ConfigFiles"},{"Package":%q,"CurrentState":"Installed"}]}`, test.running, test.installed)))
		if err := stacktest.Start(t, stacktest.API(server, "pve00")).Scrape(t).Check("host_reboot_required " + test.want); err != nil {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestStandaloneHostNeedsNoCorosync(t *testing.T) {
	t.Parallel()
	c := pvetest.Large(1, 0)
	c.Name = ""
	stacktest.Start(t, stacktest.API(pvetest.NewServer(t, c), "pve00")).Scrape(t).Want(t, `
		host_service_running{service="corosync"} absent
		host_service_running{service="pvestatd"} 1`)
}

func TestHungDiskCostsOnlyItsOwnSeries(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	release := make(chan struct{})
	breakAt(server, "", "/pve2/disks/lvmthin", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			pvetest.Refuse(w, 500, "command '/sbin/lvs' failed: got timeout")
		case <-r.Context().Done():
		}
	})
	server.Calls()
	later := func(d time.Duration, pressure float64) {
		server.Update(func(s *pvetest.State) { s.Time, s.Host("pve2").Pressure = time.Now().Add(d).Unix(), pressure })
	}
	later(5*time.Minute, 1.5)
	e.Advance(5 * time.Minute)
	for deadline := time.Now().Add(time.Minute); count(server.Calls(), "/pve2/disks/lvmthin") == 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the thin pools were not asked for again")
		}
		e.Scrape(t)
	}
	later(6*time.Minute, 25)
	e.Advance(time.Minute)
	e.Await(t, `host_pressure_ratio{pve_host="pve2",resource="io",stall="some"} 0.25`) // while the call hangs
	close(release)
	e.Await(t, `
		host_thin_pool_metadata_usage_ratio{pve_host="pve2"} absent
		host_thin_pool_metadata_usage_ratio{pve_host="pve3"} 0.03125
		host_zfs_pool_state{pve_host="pve2"} 1
		source_up{part="thin_pools"} 1`)
	if server.MaxInFlight() > 2 {
		t.Errorf("%d calls at once", server.MaxInFlight())
	}
}

func TestCephLayoutIsReadAgainOnlyWhenItChanges(t *testing.T) {
	t.Parallel()
	c := pvetest.Large(3, 0)
	c.Health.Ceph = pvetest.NewCeph("pve00", "pve01", "pve02")
	server := pvetest.NewServer(t, c)
	e := stacktest.Start(t, stacktest.API(server, "pve00"))
	server.Calls()
	server.Update(func(s *pvetest.State) { s.Health.Ceph.Checks = map[string]string{"SLOW_OPS": "HEALTH_WARN"} })
	e.Advance(time.Minute)
	e.Await(t, `ceph_check{check="SLOW_OPS"} 1`)
	if calls := server.Calls(); count(calls, "/ceph/") != 1 {
		t.Errorf("want only the status of Ceph, got %v", calls)
	}
	server.Update(func(s *pvetest.State) { s.Time, s.Health.Ceph.OSDs[2].Down = time.Now().Unix()+120, true })
	e.Advance(time.Minute)
	e.Await(t, `ceph_osds{pve_host="pve01",state="down"} 1`)
}
