package backup

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// folder is a storage that keeps backups as files. Unless it is shared, each host has its own.
type folder struct {
	config proxmox.StorageConfig
	byHost map[string]*proxmox.BackupFiles
	whole  bool // every host that has its own has listed it
}

// folders returns the cluster's storages of that kind, by name.
func folders(c *proxmox.Cluster) map[string]holder {
	all := map[string]holder{}
	for name, config := range c.StorageConfigs {
		if !proxmox.KeepsBackupFiles(config.Kind) || !slices.Contains(config.Content, "backup") {
			continue
		}
		f := &folder{config: config, byHost: map[string]*proxmox.BackupFiles{}, whole: true}
		for i := range c.Hosts {
			h := &c.Hosts[i]
			if files := h.Backups.Files[name]; files != nil && !files.Incomplete {
				f.byHost[h.Name] = files
			} else if !config.Shared && config.EnabledOn(h.Name) {
				f.whole = false
			}
		}
		all[name] = f
	}
	return all
}

func (f *folder) stored(g *proxmox.Guest) Stored {
	if len(f.byHost) == 0 || !f.config.Shared && f.config.EnabledOn(g.Host) && f.byHost[g.Host] == nil {
		return Stored{Unlisted: FilesNotListed}
	}
	var s Stored
	for _, files := range f.byHost {
		for _, start := range files.Times[proxmox.GuestID{Kind: g.Kind, VMID: g.VMID}] {
			s.add(g, pbs.Backup{Time: start})
		}
		if s.readAt.IsZero() || files.ReadAt.Before(s.readAt) {
			s.readAt = files.ReadAt
		}
		if f.config.Shared {
			break // two hosts have it only while one takes over from the other
		}
	}
	// A guest that has moved left its backups behind, where they may be out of sight.
	if tasks := g.LastGoodBackup; !f.whole && (s.Count == 0 || tasks != nil && f.byHost[tasks.Host] == nil) {
		return Stored{Unlisted: FilesNotListed}
	}
	return s
}

func (f *folder) onlyOn(g *proxmox.Guest) bool {
	if f.config.Shared {
		return false
	}
	for host, files := range f.byHost {
		if host != g.Host && len(files.Times[proxmox.GuestID{Kind: g.Kind, VMID: g.VMID}]) > 0 {
			return false
		}
	}
	return g.LastGoodBackup == nil || g.LastGoodBackup.Host == g.Host
}
