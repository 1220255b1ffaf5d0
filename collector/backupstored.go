package collector

import (
	"maps"
	"slices"
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// storedBackupMetrics are the backup collector's series on what the storages hold.
func storedBackupMetrics(c *expo.Catalog) fill {
	guest, place := c.Subject("pve_cluster", "vmid"), c.Subject("pve_cluster", "vmid", "storage")
	storage := c.Subject("pve_cluster", "storage", "datastore", "backup_namespace")
	var (
		ownHost = guest.Gauge("guest_backup_on_own_host_only",
			"1 if all the guest's backups are on its own host: in a local storage, or on a backup server that runs there.")

		count = place.Gauge("guest_backup_stored",
			"Finished backups in the storage; 0 if a job writes there and none exists. "+
				"Needs a backup server as a source, or the collector backup_files.")
		newest  = place.Gauge("guest_backup_stored_timestamp_seconds", "When the newest of those backups started.")
		missing = place.Gauge("guest_backup_missing",
			"Whether the backup of the last good task is gone from the storage, with no newer one there.")
		verified = place.Gauge("guest_backup_verified_timestamp_seconds",
			"Start of the newest backup that passed a verification on this datastore.")
		failures = place.Gauge("guest_backup_verification_failures",
			"Backups that failed their verification, or whose manifest cannot be read.")
		damaged = place.Gauge("guest_backup_newest_verification_failed", "Whether the newest backup is one of those that failed.")

		server = storage.Gauge("storage_backup_server_info",
			"The datastore and namespace of a storage on a backup server that is a source.", "pbs_server")
		shared = storage.Gauge("storage_backup_namespace_shared",
			"1 if the jobs of this cluster and of another write to the storage's namespace.")
	)
	return func(w *expo.Writer, s input) {
		for i := range s.Backups.Storages {
			st := &s.Backups.Storages[i]
			o := storage.Of(w, st.Source.Name, st.Name, st.Datastore, st.Namespace)
			if st.Server != nil {
				o.Set(server, 1, st.Server.Name)
			}
			if st.SharesNamespace() {
				o.Set(shared, 1)
			}
		}
		for _, g := range s.Backups.Guests {
			vmid := strconv.Itoa(g.VMID)
			if g.OnOwnHostOnly {
				o := guest.Of(w, g.Source.Name, vmid)
				o.Set(ownHost, 1)
			}
			for i := range g.Places {
				p := &g.Places[i]
				if !p.Known() {
					continue
				}
				o := place.Of(w, g.Source.Name, vmid, p.Storage)
				o.Set(count, float64(p.Count))
				o.Reading(newest, p.Newest)
				o.Reading(missing, p.Missing.Float())
				if p.Verifies {
					o.Reading(verified, p.Verified)
					o.Set(failures, float64(p.Failures))
					o.Is(damaged, p.NewestFailed)
				}
			}
		}
	}
}

func backupFilesCollector() collector {
	return collector{
		name: "backup_files", help: "the backups in directories and network shares, which can wake their disks", off: true,
		declare: backupFileMetrics, proxmox: []string{proxmox.PartStatus, proxmox.PartBackupFiles},
	}
}

func backupFileMetrics(c *expo.Catalog) fill {
	storage := c.Subject("pve_cluster", "pve_host", "storage")
	files := storage.Gauge("storage_backup_files", "Backups in the storage. A shared one is listed by its first host only. API only.")
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		for i := range c.Hosts {
			h := &c.Hosts[i]
			for _, folder := range slices.Sorted(maps.Keys(h.Backups.Files)) {
				o := storage.Of(w, name, h.Name, folder)
				o.Set(files, float64(h.Backups.Files[folder].Count))
			}
		}
	})
}
