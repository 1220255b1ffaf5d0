package pmxcfs

import (
	"fmt"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// configCache spares a scrape thousands of FUSE reads.
type configCache map[int]*cachedConfig

type cachedConfig struct {
	listed      listedGuest
	daemonStart float64 // guests' versions restart with the daemon
	skipped     bool
	configFile
}

// configFile is what is kept of a guest's config file.
type configFile struct {
	config    proxmox.GuestConfig
	snapshots proxmox.Snapshots
	inactive  proxmox.InactiveVolumes
}

// readConfigs reads nodes/HOST/{qemu-server,lxc}/VMID.conf of each guest that
// has changed.
func (r *reader) readConfigs(facts *proxmox.Facts) error {
	var version struct {
		Start loose.Number `json:"starttime"`
	}
	// Without a start time the versions still tell almost every change.
	if err := readJSON(r, ".version", &version); err != nil {
		r.tracker.Miss(proxmox.PartConfig, ".version", health.Explain(err))
	}

	var failure error
	cache := make(configCache, len(r.vmlist.listed))
	for i, entry := range r.vmlist.listed {
		g, cached := &facts.Guests[i], r.configs[entry.VMID]
		if cached == nil || cached.listed != entry || cached.daemonStart != version.Start.Value() {
			text, found, err := r.readOptional(configPath(entry))
			switch {
			case err != nil:
				failure, g.ConfigState = err, proxmox.ConfigUnreachable
			case found:
				cached = &cachedConfig{listed: entry, daemonStart: version.Start.Value()}
				cached.configFile = parseGuestConfig(text, r.skipper(proxmox.PartConfig, configPath(entry)).noting(&cached.skipped))
			}
		}
		// A config that has just moved keeps its last content until the next read.
		if cached != nil && cached.listed.Kind == entry.Kind {
			cache[entry.VMID] = cached
			r.showCached(proxmox.PartConfig, cached.skipped)
			g.Config, g.Snapshots, g.Inactive = &cached.config, cached.snapshots, cached.inactive
			g.Tags, g.Lock = cached.config.Tags, cached.config.Lock
		}
	}
	r.configs = cache
	return failure
}

func configPath(g listedGuest) string {
	folder := "qemu-server"
	if g.Kind == proxmox.LXC {
		folder = "lxc"
	}
	return fmt.Sprintf("nodes/%s/%s/%d.conf", g.Host, folder, g.VMID)
}

func parseGuestConfig(text string, skip skipFunc) configFile {
	f := configFile{snapshots: proxmox.Snapshots{Count: maybe.Of(0)}, inactive: proxmox.InactiveVolumes{Complete: true}}
	live, inSnapshot, pending := true, false, false
	for number, line := range lines(text) {
		if name, ok := strings.CutPrefix(line, "["); ok {
			// [PENDING], [pve:pending] and [special:cloudinit] are no snapshots.
			pending = strings.EqualFold(strings.TrimPrefix(name, "pve:"), "pending]")
			live, inSnapshot = false, !pending && !strings.Contains(name, ":")
			if inSnapshot {
				f.snapshots.Count = f.snapshots.Count.Add(maybe.Of(1))
			}
			continue
		}
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if live {
			if err := f.config.Set(key, value); err != nil {
				skip(number, key, err)
			}
			continue
		}
		switch volume, isVolume := proxmox.ParseVolume(key, value); {
		case inSnapshot && key == "snaptime":
			f.snapshots.Taken(proxmox.ParseNumber(value))
		case inSnapshot && isVolume:
			f.inactive.InSnapshots = append(f.inactive.InSnapshots, volume)
		case pending && isVolume:
			f.inactive.Pending = append(f.inactive.Pending, volume)
		}
	}
	f.inactive.InSnapshots = proxmox.SortVolumes(f.inactive.InSnapshots)
	return f
}
