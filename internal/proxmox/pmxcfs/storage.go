package pmxcfs

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// readStorages reads storage.cfg, the only place that shows an inactive
// storage. Without the file, the storages of the RRD dump stand.
func (r *reader) readStorages(facts *proxmox.Facts) error {
	sections, found, err := r.readSections(proxmox.PartStorage, "storage.cfg")
	if !found {
		return err
	}
	if !slices.ContainsFunc(sections, func(s section) bool { return s.id == "local" }) {
		// Proxmox adds this one itself.
		sections = append(sections, section{kind: "dir", id: "local", settings: map[string]string{
			"content": "backup,images,iso,rootdir,snippets,vztmpl",
		}})
	}

	sampled := map[storageKey]proxmox.Storage{}
	for _, s := range facts.Storages {
		sampled[storageKey{s.Host, s.Name}] = s
	}
	facts.Storages = nil
	for _, sec := range sections {
		if proxmox.ParseBool(sec.settings["disable"]) {
			continue
		}
		hosts, content := proxmox.ParseList(sec.settings["nodes"]), proxmox.ParseList(sec.settings["content"])
		if sec.id == "local" {
			hosts = nil // Proxmox ignores the key there
		}
		for i := range facts.Hosts {
			host := facts.Hosts[i].Name
			if len(hosts) > 0 && !slices.Contains(hosts, host) {
				continue
			}
			s, ok := sampled[storageKey{host, sec.id}]
			if !ok {
				s = proxmox.Storage{Host: host, Name: sec.id, Active: maybe.No}
			}
			s.Kind, s.Content = sec.kind, content
			s.Shared = maybe.Is(alwaysShared(sec.kind) || proxmox.ParseBool(sec.settings["shared"]))
			facts.Storages = append(facts.Storages, s)
		}
	}
	return nil
}

func alwaysShared(kind string) bool {
	switch kind {
	case "nfs", "cifs", "rbd", "cephfs", "glusterfs", "iscsi", "iscsidirect", "zfs", "drbd", "pbs":
		return true
	}
	return false
}
