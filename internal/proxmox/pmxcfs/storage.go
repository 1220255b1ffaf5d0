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
	facts.Storages, facts.StorageConfigs = nil, map[string]proxmox.StorageConfig{}
	for _, sec := range sections {
		config := proxmox.NewStorageConfig(sec.kind, sec.id, sec.settings)
		facts.StorageConfigs[sec.id] = config
		for i := range facts.Hosts {
			host := facts.Hosts[i].Name
			if !config.EnabledOn(host) {
				continue
			}
			s, ok := sampled[storageKey{host, sec.id}]
			if !ok {
				s = proxmox.Storage{Host: host, Name: sec.id, Active: maybe.No}
			}
			s.Kind, s.Content, s.Shared = config.Kind, config.Content, maybe.Is(config.Shared)
			facts.Storages = append(facts.Storages, s)
		}
	}
	return nil
}
