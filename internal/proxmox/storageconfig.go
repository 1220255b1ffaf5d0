package proxmox

import "slices"

// StorageConfig is an entry of storage.cfg.
type StorageConfig struct {
	Kind             string
	Hosts            []string // that have it, sorted; empty for all
	Content          []string // sorted
	Disabled, Shared bool
	VolumeChain      bool // its snapshots are a chain of volumes
}

// NewStorageConfig reads a storage from its settings, which the files and the API name alike.
func NewStorageConfig(kind, name string, settings map[string]string) StorageConfig {
	s := StorageConfig{
		Kind: kind, Hosts: ParseList(settings["nodes"]), Content: ParseList(settings["content"]),
		Disabled: ParseBool(settings["disable"]), Shared: alwaysShared(kind) || ParseBool(settings["shared"]),
		VolumeChain: ParseBool(settings["snapshot-as-volume-chain"]),
	}
	if name == "local" {
		s.Hosts = nil // Proxmox ignores the key there
	}
	return s
}

// EnabledOn reports whether the host may use the storage.
func (s StorageConfig) EnabledOn(host string) bool {
	return !s.Disabled && (len(s.Hosts) == 0 || slices.Contains(s.Hosts, host))
}

func alwaysShared(kind string) bool {
	switch kind {
	case "nfs", "cifs", "rbd", "cephfs", "glusterfs", "iscsi", "iscsidirect", "zfs", "drbd", "pbs":
		return true
	}
	return false
}
