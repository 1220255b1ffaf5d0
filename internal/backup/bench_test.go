package backup

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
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
			if g := &f.Guests[guests-1]; g.BackedUp != maybe.Yes || !g.BackupDue.Known() {
				b.Fatalf("the last guest has %+v", g.GuestBackup)
			}
		})
	}
}

// BenchmarkSurvey is what a backup server with 50 backups of each guest adds to a scrape.
func BenchmarkSurvey(b *testing.B) {
	const backups, day = 50, 86400
	for _, guests := range []int{50, 10_000} {
		b.Run(fmt.Sprint(guests, " guests"), func(b *testing.B) {
			now := time.Unix(1_798_192_800, 0)
			repository := proxmox.Repository{Server: "pbs.example.org", Port: "8007", Datastore: "main"}
			cluster := &proxmox.Cluster{
				Hosts:          []proxmox.Host{{Name: "pve1", State: proxmox.Online}},
				StorageConfigs: map[string]proxmox.StorageConfig{"pbs": {Kind: proxmox.PBS, Repository: repository}},
			}
			listing := &pbs.Listing{ReadAt: now, Groups: map[pbs.GroupID]pbs.Group{}}
			for vmid := 100; vmid < 100+guests; vmid++ {
				g := proxmox.Guest{VMID: vmid, Kind: proxmox.QEMU, Host: "pve1", Tags: "prod;linux"}
				g.BackupStorages = []proxmox.StorageBackup{{Storage: "pbs"}}
				cluster.Guests = append(cluster.Guests, g)
				group := pbs.Group{ReadAt: now}
				for age := range int64(backups) {
					group.Backups = append(group.Backups, pbs.Backup{Time: now.Unix() - (backups-age)*day, Verification: pbs.Passed})
				}
				listing.Groups[pbs.GroupID{Type: pbs.VM, VMID: vmid}] = group
			}
			server := &pbs.Snapshot{
				Identity: pbs.Identity{Host: repository.Server, Port: repository.Port},
				Server:   &pbs.Server{Listings: map[pbs.Namespace]*pbs.Listing{{Datastore: "main"}: listing}},
			}
			var inventory Inventory
			b.ReportAllocs()
			for b.Loop() {
				inventory = Survey([]*proxmox.Snapshot{{Cluster: cluster}}, []*pbs.Snapshot{server})
			}
			if place := inventory.Guests[guests-1].Places[0]; place.Count != backups || !place.Verified.Known() {
				b.Fatalf("the last guest has %+v", place)
			}
		})
	}
}
