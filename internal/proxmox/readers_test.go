package proxmox_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// TestReadersAgree holds both readers to the same rules, and to each other.
func TestReadersAgree(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*pvetest.Cluster)
		want   string
		// What only one reader can give in this case, as docs/proxmox.md says.
		differs []string
	}{
		"healthy": {change: func(*pvetest.Cluster) {}, want: `
			cluster_quorate{pve_cluster="lab"} 1
			# The loads are 3/16, 5/16 and 7/16.
			cluster_imbalance_ratio 0.23094010767585033
			host_cpu_usage_cores{pve_host="pve2"} 4
			host_memory_allocation_ratio{pve_host="pve1"} 0.21875
			host_guests{pve_host="pve3",kind="qemu",state="stopped"} 1
			host_pressure_ratio{pve_host="pve1",resource="io",stall="full"} 0.015
			host_loss_quorum_survives{pve_host="pve1"} 1
			# 80 and 64 GiB are free elsewhere; 28 GiB run here, 8 of them under HA.
			host_loss_guest_headroom_bytes{pve_host="pve1",guests="all"} 124554051584
			host_loss_guest_headroom_bytes{pve_host="pve1",guests="ha"} 146028888064
			guest_info{vmid="101",pool="k8s",tags="control;k8s"} 1
			guest_cpu_usage_cores{vmid="201"} 0.0625
			guest_expected_running{vmid="200"} 1
			guest_expected_running{vmid="202"} 0
			guest_expected_running{vmid="900"} absent
			guest_memory_usage_bytes{vmid="202"} absent
			guest_lock{vmid="200",lock="backup"} 1
			guest_protected{vmid="200"} 1
			guest_memory_balloon_floor_bytes{vmid="200"} 2147483648
			guest_snapshots{vmid="200"} 2
			guest_oldest_snapshot_timestamp_seconds{vmid="200"} 1700000100
			guest_backup_scheduled{vmid="101"} 1
			guest_backup_scheduled{vmid="201"} 0
			guest_backup_scheduled{vmid="900"} absent
			replication_info{replication_job="200-0",pve_host="pve1",target_host="pve2"} 1`},
		"undefined counters": {change: func(c *pvetest.Cluster) { c.Guest(101).Traffic = 0 }, want: `
			guest_running{vmid="101"} 1
			guest_disk_read_bytes_total{vmid="101"} absent`},
		"paused": {change: func(c *pvetest.Cluster) { c.Guest(101).State = "paused" }, want: `
			guest_state{vmid="101",state="paused"} 1
			guest_running{vmid="101"} 0
			host_guests{pve_host="pve1",kind="qemu",state="paused"} 1`},
		"HA overrules onboot": {change: func(c *pvetest.Cluster) {
			c.Guest(101).HA, c.Guest(102).HA, c.Guest(202).HA, c.Guest(202).HAState = "stopped", "ignored", "enabled", "error"
		}, want: `
			guest_expected_running{vmid="101"} 0
			guest_expected_running{vmid="102"} 1
			guest_expected_running{vmid="202"} 1
			guest_ha_requested_state{vmid="202",state="started"} 1
			guest_ha_state{vmid="202",state="error"} 1`},
		"maintenance": {change: func(c *pvetest.Cluster) { c.Host("pve3").Maintenance = true }, want: `
			host_maintenance{pve_host="pve3"} 1
			host_state{pve_host="pve3",state="online"} 1
			cluster_imbalance_ratio 0.25
			host_loss_guest_headroom_bytes{pve_host="pve1",guests="all"} 55834574848`},
		"backup by exclusion and host": {change: func(c *pvetest.Cluster) {
			c.BackupJobs = []pvetest.BackupJob{{All: true, Exclude: "101,111", Host: "pve1"}, {Pool: "none", VMIDs: "102"}}
		}, want: `
			guest_backup_scheduled{vmid="200"} 1
			guest_backup_scheduled{vmid="111"} 0
			guest_backup_scheduled{vmid="102"} 0`},
		"cron jobs": {change: func(c *pvetest.Cluster) {
			c.BackupJobs = []pvetest.BackupJob{{Cron: true, VMIDs: "101,102", Disabled: true}, {Cron: true, VMIDs: "102"}}
		}, want: `
			guest_backup_scheduled{vmid="101"} 0
			guest_backup_scheduled{vmid="102"} 1`},
		"ZFS cache": {change: func(c *pvetest.Cluster) { c.Host("pve2").ARC = 20 * pvetest.GiB }, want: `
			# 16 GiB more than when healthy.
			host_loss_guest_headroom_bytes{pve_host="pve1",guests="all"} 141733920768`},
		"corosync not reached": {
			change: func(c *pvetest.Cluster) { c.Host("pve1").NoCorosync = true }, want: `
			cluster_quorate{pve_cluster="lab"} 0
			host_state{pve_host="pve2",state="unknown"} 1
			guest_state{vmid="102",state="unknown"} 1
			guest_running{vmid="101"} 1
			host_loss_quorum_survives absent`,
			differs: []string{
				"guest_onboot", "guest_protected", "guest_backup_excluded_disks", "guest_snapshots", "guest_expected_running", "guest_info", "storage_info",
				"guest_backup_scheduled", "guest_backup_expected", "host_guests", "host_loss_guests", // without statistics, the API hides what is a template
			},
		},
		"corosync died": {
			change: func(c *pvetest.Cluster) { c.KillCorosync("pve1") }, want: `
			cluster_quorate{pve_cluster="lab"} 0
			host_state{pve_host="pve2",state="unknown"} 1
			guest_running{vmid="102"} absent
			guest_running{vmid="101"} 1`,
			differs: []string{"guest_onboot", "guest_protected", "guest_backup_excluded_disks", "guest_snapshots", "guest_expected_running"},
		},
		"inactive storage": {change: func(c *pvetest.Cluster) { c.Storages[1].InactiveOn = []string{"pve2"} }, want: `
			storage_active{pve_host="pve2",storage="nas"} 0
			storage_usage_bytes{pve_host="pve2",storage="nas"} absent
			storage_active{pve_host="pve1",storage="nas"} 1`},
		"statistics stalled": {change: func(c *pvetest.Cluster) { c.Host("pve2").Age = 200 }, want: `
			host_state{pve_host="pve2",state="online"} 1
			host_sample_timestamp_seconds{pve_host="pve2"} present
			host_cpu_usage_cores{pve_host="pve2"} absent
			guest_state{vmid="102",state="unknown"} 1
			guest_cpu_usage_cores{vmid="102"} absent
			storage_active{pve_host="pve2"} absent
			cluster_imbalance_ratio absent
			host_loss_guest_headroom_bytes absent`},
		"host just died": {
			change: func(c *pvetest.Cluster) { c.Host("pve2").Offline = true }, want: `
			host_state{pve_host="pve2",state="offline"} 1
			host_memory_usage_bytes{pve_host="pve2"} absent
			guest_info{vmid="102",name="cp2"} 1
			guest_state{vmid="102",state="unknown"} 1
			guest_running{vmid="102"} absent
			guest_pressure_ratio{vmid="102"} absent
			storage_usage_bytes{pve_host="pve2"} absent
			host_loss_quorum_survives{pve_host="pve1"} 0
			host_loss_quorum_survives{pve_host="pve2"} 1
			host_loss_guest_headroom_bytes{pve_host="pve2"} absent`,
			differs: []string{"guest_onboot", "guest_protected", "guest_backup_excluded_disks", "guest_snapshots", "guest_expected_running", "host_sample_timestamp_seconds"},
		},
		"quorum lost": {
			change: func(c *pvetest.Cluster) {
				c.NoQuorum, c.Host("pve2").Offline, c.Host("pve3").Offline = true, true, true
			}, want: `
			cluster_quorate 0
			host_state{pve_host="pve2",state="unknown"} 1
			guest_running{vmid="101"} 1
			host_loss_quorum_survives absent
			host_loss_guest_headroom_bytes absent
			host_loss_safe{pve_host="pve1"} 0`,
			differs: []string{"guest_onboot", "guest_protected", "guest_backup_excluded_disks", "guest_snapshots", "guest_expected_running", "host_sample_timestamp_seconds"},
		},
		"weighted votes": {change: func(c *pvetest.Cluster) { c.Host("pve1").Votes = 2 }, want: `
			host_loss_quorum_survives{pve_host="pve1"} 0
			host_loss_quorum_survives{pve_host="pve2"} 1`},
		"standalone": {change: func(c *pvetest.Cluster) { c.Name, c.Hosts, c.Guests = "", c.Hosts[:1], c.Guests[:2] }, want: `
			cluster_quorate{pve_cluster="pve1"} 1
			host_maintenance 0
			host_loss_quorum_survives 0`, differs: []string{"host_info"}},
		"no guests": {change: func(c *pvetest.Cluster) { c.Guests = nil }, want: `
			source_up{part="config"} 1
			host_cpu_allocation_ratio{pve_host="pve1"} 0`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := pvetest.Small()
			cluster.Time = time.Now().Unix()
			test.change(cluster)
			files := stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: cluster.Files()}}}).Scrape(t)
			files.Want(t, test.want)

			server := pvetest.NewServer(t, cluster)
			server.Update(func(s *pvetest.State) { s.Strings = true })
			api := stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t)
			api.Want(t, test.want)

			shared := func(s seriestest.Scrape) map[string]float64 {
				return s.Without(test.differs...).Without("source_*", "scrape_collector_duration_seconds", "simulation_timestamp_seconds",
					"guest_sample_timestamp_seconds", "storage_sample_timestamp_seconds", // files only
					"cluster_qdevice_configured", // files only, without a QDevice
					"host_reboot_required", "host_updates_pending", "host_service_running", "host_clock_*", "host_zfs_pool_*", "host_thin_pool_*", "host_disk_*",
					"host_version_info", "host_subscription_*", "replication_last_*", "replication_next_*", "replication_consecutive_failures", "replication_duration_seconds",
					"guest_backup_due_timestamp_seconds", "guest_backup_overdue", "host_backup_tasks_running", // API only
					"guest_backup_storage_overdue", "storage_backup_files", // API only
					"host_boot_timestamp_seconds", "guest_start_timestamp_seconds", // see below
				).Values()
			}
			if diff := cmp.Diff(shared(files), shared(api)); diff != "" {
				t.Errorf("-files +API:\n%s", diff)
			}
			// The API gives an uptime without its time, so a start is late by the sample's age.
			age := float64(time.Now().Unix() - cluster.Time)
			for _, name := range []string{"host_boot_timestamp_seconds", "guest_start_timestamp_seconds"} {
				if diff := cmp.Diff(files.Select(name).Values(), api.Select(name).Values(), cmpopts.EquateApprox(0, age)); diff != "" {
					t.Errorf("-files +API:\n%s", diff)
				}
			}
		})
	}
}

func TestQDevice(t *testing.T) {
	for state, want := range map[string]string{
		"Connected":      "cluster_qdevice_connected 1\n host_loss_quorum_survives{pve_host=\"pve1\"} 1",
		"Connect failed": "cluster_qdevice_connected 0\n host_loss_quorum_survives{pve_host=\"pve1\"} 0",
	} {
		cluster := pvetest.Small()
		cluster.Hosts, cluster.Guests, cluster.QDevice = cluster.Hosts[:2], nil, state
		// No file says whether it is connected, and here that decides it.
		stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: cluster.Files()}}}).Scrape(t).Want(t, "host_loss_quorum_survives absent")
		stacktest.Start(t, stacktest.API(pvetest.NewServer(t, cluster), "pve1")).Scrape(t).Want(t, want)
	}
}
