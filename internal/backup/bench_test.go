package backup

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/calendar"
)

// BenchmarkJudge is what backups add to a scrape of 10,000 guests on 32 hosts.
func BenchmarkJudge(b *testing.B) {
	const hosts, guests = 32, 10_000
	now, zone := time.Unix(1_798_192_800, 0), calendar.Zone("Europe/Berlin", 0)
	var cluster proxmox.Cluster
	for i := range hosts {
		backups := proxmox.HostBackups{History: &proxmox.BackupHistory{Zone: zone, ReadAt: now}}
		cluster.Hosts = append(cluster.Hosts, proxmox.Host{Name: fmt.Sprintf("pve%02d", i), State: proxmox.Online, Backups: backups})
	}
	var each, eachAtItsOwnTime []proxmox.BackupJob
	for i := range guests {
		h, start := &cluster.Hosts[i%hosts], now.Unix()-8*3600+int64(i)
		cluster.Guests = append(cluster.Guests, proxmox.Guest{VMID: 1000 + i, Host: h.Name, Tags: "prod;linux"})
		h.Backups.History.AddRun(1000+i, &proxmox.BackupRun{Host: h.Name, Start: start, TaskEnd: start + 1})
		job := proxmox.BackupJob{Enabled: true, Schedule: "02:00", VMIDs: []string{strconv.Itoa(1000 + i)}}
		each = append(each, job)
		job.Schedule = fmt.Sprintf("%d:%d", i/60%24, i%60)
		eachAtItsOwnTime = append(eachAtItsOwnTime, job)
	}
	for _, test := range []struct {
		name string
		jobs []proxmox.BackupJob
	}{
		{"one job", []proxmox.BackupJob{{Enabled: true, Schedule: "02:00", All: true}}},
		{"a job each", each},
		{"a job each, at 1440 times", eachAtItsOwnTime},
	} {
		b.Run(test.name, func(b *testing.B) {
			f := &proxmox.Facts{Cluster: cluster, PoolsKnown: true}
			f.Guests, f.BackupJobs = slices.Clone(f.Guests), proxmox.IndexBackupJobs(test.jobs, func(_ string, err error) { b.Fatal(err) })
			b.ReportAllocs()
			for b.Loop() {
				for i := range f.Guests {
					f.Guests[i].GuestBackup = proxmox.GuestBackup{}
				}
				Judge(f, &cluster, proxmox.Options{NoBackupTag: "no-backup", Now: func() time.Time { return now }})
				Survey([]*proxmox.Snapshot{{Cluster: &f.Cluster}}, nil)
			}
			if g := &f.Guests[guests-1]; g.BackedUp != maybe.Yes || !g.BackupDue.Known {
				b.Fatalf("the last guest has %+v", g.GuestBackup)
			}
		})
	}
}
