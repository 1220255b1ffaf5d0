package demo

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// supplements are the parts that only the API has. Their times follow the clock, so that the demo does not age.
func supplements() []proxmox.Supplement {
	eachHost := func(part string, add func(*proxmox.Host, time.Time)) proxmox.Supplement {
		return proxmox.Supplement{Part: part, Add: func(f *proxmox.Facts, now time.Time) {
			for i := range f.Hosts {
				add(&f.Hosts[i], now)
			}
		}}
	}
	return []proxmox.Supplement{
		{Part: proxmox.PartBackupHistory, Add: addBackups},
		eachHost(proxmox.PartPackages, addPackages),
		eachHost(proxmox.PartCertificates, addCertificates),
		eachHost(proxmox.PartServices, addServices),
		eachHost(proxmox.PartClock, func(h *proxmox.Host, _ time.Time) { h.System.ClockOffset = maybe.Of(0) }),
		eachHost(proxmox.PartZFS, addZFS),
		eachHost(proxmox.PartThinPools, func(*proxmox.Host, time.Time) {}), // the hosts have none
	}
}

const day = 24 * time.Hour

// nights returns when the job nightly ran in the last week. It runs at 02:00, and has ended an hour later.
func nights(now time.Time) []time.Time {
	last := now.Add(-3 * time.Hour).Truncate(day).Add(2 * time.Hour)
	var all []time.Time
	for night := last.Add(-6 * day); !night.After(last); night = night.Add(day) {
		all = append(all, night)
	}
	return all
}

// backupStart gives the guests their turns by VMID, within a quarter of an hour.
func backupStart(night time.Time, vmid int) int64 { return night.Unix() + int64(vmid%900) }

// addBackups gives the job nightly a week of runs, in which one container has always failed.
func addBackups(f *proxmox.Facts, now time.Time) {
	const excluded, failing, guestTime = 202, 204, 3 * 60
	week := nights(now)
	for i := range f.Hosts {
		h := &f.Hosts[i]
		h.Backups.History = &proxmox.BackupHistory{Zone: time.UTC, ReadAt: now, Oldest: week[0].Add(-time.Hour).Unix()}
		for j := range f.Guests {
			g := &f.Guests[j]
			if g.Host != h.Name || g.VMID == excluded {
				continue
			}
			start := backupStart(week[len(week)-1], g.VMID)
			run := &proxmox.BackupRun{Host: h.Name, Storage: "backups", Start: start, TaskEnd: start + guestTime}
			if g.VMID == failing {
				run.Failure = "zfs error: cannot create snapshot: dataset already exists"
			}
			h.Backups.History.AddRun(g.VMID, run)
		}
	}
}

// addPackages has pve-b wait for a reboot, and pve-c for its updates.
func addPackages(h *proxmox.Host, _ time.Time) {
	p := proxmox.Packages{RebootRequired: maybe.No, RunningKernel: "6.17.4-2-pve", NewestKernel: "6.17.4-2-pve", UpdatesPending: maybe.Of(0)}
	switch h.Name {
	case "pve-b":
		p.RebootRequired, p.NewestKernel = maybe.Yes, "6.17.13-2-pve"
	case "pve-c":
		p.UpdatesPending = maybe.Of(7)
	}
	h.System.Packages = p
}

func addCertificates(h *proxmox.Host, now time.Time) {
	in := func(days time.Duration) float64 { return float64(now.Truncate(day).Add(days * day).Unix()) }
	h.System.Certificates = []proxmox.Certificate{{File: proxmox.RootCertificate, Expiry: in(3200)}, {File: proxmox.OwnCertificate, Expiry: in(280)}}
}

func addServices(h *proxmox.Host, _ time.Time) {
	for _, name := range []string{"chrony", "corosync", "pve-cluster", "pve-ha-crm", "pve-ha-lrm", "pvedaemon", "pveproxy", "pvescheduler", "pvestatd"} {
		h.System.Services = append(h.System.Services, proxmox.Service{Name: name, Running: true})
	}
}

func addZFS(h *proxmox.Host, _ time.Time) {
	h.System.ZFSPools = []proxmox.ZFSPool{{Name: "rpool", State: proxmox.ZFSOnline, DevicesWithErrors: maybe.Of(0), DataErrors: maybe.Of(0)}}
}
