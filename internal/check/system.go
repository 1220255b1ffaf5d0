package check

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// The alerts of system.rules.yml have the same thresholds.
const (
	certificateDays     = 10 // Proxmox renews its own at 14, and ACME's at 30
	clockOffsetSeconds  = 5
	thinMetadataWarning = 0.8
	diskLifeWarning     = 0.1
	filesystemWarning   = 0.9
	smallBootPartition  = 128 << 20 // bytes
)

func bootMountpoints() []string { return []string{"/boot", "/boot/efi", "/efi"} }

func systemChecks() []Check {
	system := func(id string, severity Severity, part string, run func(*run), doc string) Check {
		return Check{ID: id, Severity: severity, Collector: "system", Reads: []string{part}, Run: run, Doc: doc}
	}
	return []Check{
		system("zfs_pool_degraded", Critical, proxmox.PartZFS, eachHost(zfsDegraded), "a ZFS pool is not online"),
		system("zfs_errors", Warning, proxmox.PartZFS, eachHost(zfsErrors), "a ZFS pool is online, and has had errors on a device or in its data"),
		system("zfs_device_abnormal", Warning, proxmox.PartZFS, eachHost(zfsDevicesAbnormal),
			"a ZFS pool is online, but a disk of it is not, or a spare is in use or lost"),
		system("thin_pool_metadata_full", Warning, proxmox.PartThinPools, eachHost(thinMetadataFull),
			fmt.Sprintf("the metadata of an LVM thin pool is %v%% full", 100*thinMetadataWarning)),
		system("certificate_expiring", Warning, proxmox.PartCertificates, eachCluster(certificatesExpiring),
			fmt.Sprintf("a certificate has less than %d days left. The cluster's CA is named once", certificateDays)),
		system("service_down", Warning, proxmox.PartServices, eachHost(servicesDown), "a service that the host needs is enabled and does not run"),
		system("clock_offset", Warning, proxmox.PartClock, eachHost(clockOffset),
			fmt.Sprintf("a host's clock is more than %d s from the exporter's", clockOffsetSeconds)),
		system("reboot_required", Info, proxmox.PartPackages, eachHost(rebootRequired), "a host has a newer kernel than it runs"),
		{
			ID: "disk_failing", Severity: Warning, Collector: "disk", Reads: []string{proxmox.PartDisks}, Run: eachHost(disksFailing),
			Doc: "a disk fails its SMART check",
		},
		{
			ID: "disk_worn", Severity: Warning, Collector: "disk", Reads: []string{proxmox.PartDisks}, Run: eachHost(disksWorn),
			Doc: fmt.Sprintf("an SSD has %v%% of its rated life left, or less", 100*diskLifeWarning),
		},
		{
			ID: "guest_filesystem_full", Severity: Warning, Collector: "agent", Reads: []string{proxmox.PartAgent}, Run: eachGuest(filesystemsFull),
			Doc: fmt.Sprintf("a file system in a VM is %v%% full, unless it is a boot partition of up to %d MiB",
				100*filesystemWarning, smallBootPartition>>20),
		},
	}
}

func zpoolStatus(pool proxmox.ZFSPool) prose.Text { return say("`zpool status -v %s`", pool.Name) }

func zfsDegraded(r *run, h host) {
	for _, pool := range h.System.ZFSPools {
		if pool.State != proxmox.ZFSOnline {
			r.add(h.subject, say("ZFS pool %s on %s is %s.", pool.Name, h.name, pool.State), say("Find the failed device there, and replace it: %s", zpoolStatus(pool)))
		}
	}
}

func zfsErrors(r *run, h host) {
	for _, pool := range h.System.ZFSPools {
		var errors []string
		if n := int(pool.DevicesWithErrors.Value()); n > 0 {
			errors = append(errors, "errors on "+words.Plural(n, "device"))
		}
		if n := int(pool.DataErrors.Value()); n > 0 {
			errors = append(errors, words.Plural(n, "data error")+" that it could not repair")
		}
		if pool.State == proxmox.ZFSOnline && len(errors) > 0 {
			r.add(h.subject, say("ZFS pool %s on %s has %s.", pool.Name, h.name, words.Join(errors, "and")), say("See the devices and files there: %s", zpoolStatus(pool)))
		}
	}
}

func zfsDevicesAbnormal(r *run, h host) {
	for _, pool := range h.System.ZFSPools {
		if pool.State != proxmox.ZFSOnline || len(pool.AbnormalDevices) == 0 {
			continue
		}
		devices := list(pool.AbnormalDevices, func(d proxmox.ZFSDevice) prose.Text {
			if d.State == "INUSE" {
				return say("spare %s is in use", d.Name)
			}
			return say("%s is %s", d.Name, d.State)
		})
		r.add(h.subject, say("ZFS pool %s on %s is online, but %s.", pool.Name, h.name, devices),
			say("Find the disk that failed there, and replace or detach it: %s", zpoolStatus(pool)))
	}
}

func thinMetadataFull(r *run, h host) {
	for _, pool := range h.System.ThinPools {
		if pool.MetadataRatio.Value() >= thinMetadataWarning {
			r.add(h.subject,
				say("The metadata of thin pool %s on %s is %s full. When it runs out, writes fail.", pool.Name, h.name, words.Percent(pool.MetadataRatio)),
				say("Remove snapshots, or grow it there: `lvextend --poolmetadatasize +1G %s`", pool.Name))
		}
	}
}

func certificatesExpiring(r *run, source *proxmox.Snapshot) {
	rootTold := false
	for i := range source.Cluster.Hosts {
		h := &source.Cluster.Hosts[i]
		for _, c := range h.System.Certificates {
			expiry := time.Unix(int64(c.Expiry), 0).UTC()
			if expiry.Sub(r.Time) >= certificateDays*24*time.Hour || c.File == proxmox.RootCertificate && rootTold {
				continue
			}
			subject, owner, verb := Subject{PVECluster: source.Name, PVEHost: h.Name}, r.hostIn(source, h.Name), "expires"
			fix := say("Upload a new one, or if it is from ACME, run there: `pvenode acme cert renew`")
			switch c.File {
			case proxmox.RootCertificate:
				rootTold, subject.PVEHost, owner = true, "", clusterName(source)
				fix = say("Make a new CA, as the runbook of PvestackHostCertificateExpiring in docs/runbooks.md says.")
			case proxmox.OwnCertificate:
				fix = say("The daily renewal has failed. Run there: `pvecm updatecerts --force && systemctl reload pveproxy`")
			}
			if expiry.Before(r.Time) {
				verb = "expired"
			}
			r.add(subject, say("Certificate %s of %s %s on %s.", c.File, owner, verb, expiry.Format("2006-01-02 at 15:04 UTC")), fix)
		}
	}
}

func servicesDown(r *run, h host) {
	for _, s := range h.System.Services {
		if !s.Running && !r.inMaintenance(h.source, h.Name) {
			r.add(h.subject, say("Service %s does not run on %s.", s.Name, h.name), say("See why there: `systemctl status %s`", s.Name))
		}
	}
}

func clockOffset(r *run, h host) {
	offset, side := h.System.ClockOffset.Value(), "ahead of"
	if offset < 0 {
		side = "behind"
	}
	if math.Abs(offset) > clockOffsetSeconds {
		r.add(h.subject, say("The clock of %s is %s s %s the exporter's.", h.name, words.Decimal(math.Abs(offset), 0), side),
			say("Check on both machines that the clock is synchronized: `timedatectl`"))
	}
}

func rebootRequired(r *run, h host) {
	if h.System.RebootRequired == maybe.Yes {
		r.add(h.subject, say("Host %s runs kernel %s, and %s is installed.", h.name, h.System.RunningKernel, h.System.NewestKernel),
			say("Reboot it, unless its kernel is pinned. The plan has the steps."))
	}
}

func disksFailing(r *run, h host) {
	for _, d := range h.System.Disks {
		if d.Healthy == maybe.No {
			r.add(h.subject, say("Disk %s of %s fails its SMART check.", d.Device, h.name), say("Replace it. For its serial number, run there: `smartctl -a %s`", d.Device))
		}
	}
}

func disksWorn(r *run, h host) {
	for _, d := range h.System.Disks {
		if d.LifeLeft.Known() && d.LifeLeft.Value() <= diskLifeWarning {
			r.add(h.subject, say("Disk %s of %s has used %s of its rated life.", d.Device, h.name, words.Percent(maybe.Of(1).Sub(d.LifeLeft))),
				say("Plan to replace it. For its serial number, run there: `smartctl -a %s`", d.Device))
		}
	}
}

// filesystemsFull quotes the mount point and puts it in no command, since the guest chose it.
func filesystemsFull(r *run, g guest) {
	for _, f := range g.Agent.Filesystems {
		// An image such as Flatcar's sizes this partition to fit its two kernels, so it is always nearly full.
		if f.Total <= smallBootPartition && slices.Contains(bootMountpoints(), f.Mountpoint) {
			continue
		}
		if used := maybe.Of(f.Used / f.Total); used.Value() >= filesystemWarning {
			r.add(g.subject(), say("%s has filled %s of its file system %q.", r.guestOnHost(g), words.Percent(used), f.Mountpoint), say("Free some space in it, or grow its disk."))
		}
	}
}
