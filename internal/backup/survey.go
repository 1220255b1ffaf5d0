package backup

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Inventory is what the storages hold of each guest.
type Inventory struct {
	Guests   []Guest   // by cluster, then VMID; without templates
	Storages []Storage // those on a backup server, by cluster, then name
}

// Guest is a guest with its backups.
type Guest struct {
	*proxmox.Guest
	Source *proxmox.Snapshot
	Places []Place // by storage
	// OnOwnHostOnly says that the loss of its host would take all its backups too.
	OnOwnHostOnly bool
}

// Place is a storage that a job of the guest writes to, or that holds a backup of it.
type Place struct {
	Storage string                 // empty for the host's default
	Tasks   *proxmox.StorageBackup // nil unless a job writes there
	Stored
	// OnOwnHost says that it is a local storage of the guest's host, or a backup server that runs there.
	OnOwnHost bool
}

// Survey joins each guest to its backups, by the storages of its cluster.
func Survey(clusters []*proxmox.Snapshot, servers []*pbs.Snapshot) Inventory {
	inventory := Inventory{Storages: joinStorages(clusters, servers)}
	for _, source := range clusters {
		if source.Cluster == nil {
			continue
		}
		holders := folders(source.Cluster)
		for i := range inventory.Storages {
			if s := &inventory.Storages[i]; s.Source == source {
				holders[s.Name] = s
			}
		}
		inventory.Guests = slices.Grow(inventory.Guests, len(source.Cluster.Guests))
		for i := range source.Cluster.Guests {
			if g := &source.Cluster.Guests[i]; !g.Template {
				inventory.Guests = append(inventory.Guests, surveyGuest(source, g, holders))
			}
		}
	}
	return inventory
}

// holder is a storage that can hold backups.
type holder interface {
	stored(*proxmox.Guest) Stored
	// onlyOn reports whether all that it holds of the guest, or will hold, is lost with the guest's host.
	onlyOn(*proxmox.Guest) bool
}

func surveyGuest(source *proxmox.Snapshot, g *proxmox.Guest, holders map[string]holder) Guest {
	guest := Guest{Guest: g, Source: source}
	for i := range g.BackupStorages {
		if tasks := &g.BackupStorages[i]; holders[tasks.Storage] == nil {
			guest.Places = append(guest.Places, Place{Storage: tasks.Storage, Tasks: tasks, Stored: Stored{Unlisted: NotListable}})
		}
	}
	for name, h := range holders {
		place := Place{Storage: name, Tasks: g.BackupsTo(name), Stored: h.stored(g)}
		if place.Tasks != nil || place.Count > 0 {
			place.OnOwnHost = h.onlyOn(g)
			place.compare(place.Tasks)
			guest.Places = append(guest.Places, place)
		}
	}
	slices.SortFunc(guest.Places, func(a, b Place) int { return cmp.Compare(a.Storage, b.Storage) })
	guest.OnOwnHostOnly = onOwnHostOnly(guest.Places)
	return guest
}

func onOwnHostOnly(places []Place) bool {
	here := false
	for _, p := range places {
		switch {
		case p.Known() && p.Count == 0:
		case !p.OnOwnHost:
			return false
		default:
			here = true
		}
	}
	return here
}
