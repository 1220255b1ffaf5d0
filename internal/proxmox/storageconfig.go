package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

// StorageConfig is an entry of storage.cfg.
type StorageConfig struct {
	Kind             string
	Hosts            []string // that have it, sorted; empty for all
	Content          []string // sorted
	Disabled, Shared bool
	VolumeChain      bool // its snapshots are a chain of volumes
	Servers          StorageServers
	// Repository is where a storage of the kind pbs keeps its backups.
	Repository Repository
}

// PBS is the kind of a storage on a Proxmox Backup Server.
const PBS = "pbs"

// Repository is a namespace of a datastore on a Proxmox Backup Server.
type Repository struct {
	Server, Port string // the name or address in lower case, without brackets
	Fingerprint  string // of the server's certificate, in lower case; empty if it is not pinned
	Datastore    string
	Namespace    string // empty for the root
	User         string // or token, which owns the backups
}

// NewStorageConfig reads a storage from its settings, which the files and the API name alike.
func NewStorageConfig(kind, name string, settings map[string]string) StorageConfig {
	s := StorageConfig{
		Kind: kind, Hosts: ParseList(settings["nodes"]), Content: ParseList(settings["content"]),
		Disabled: ParseBool(settings["disable"]), Shared: alwaysShared(kind) || ParseBool(settings["shared"]),
		VolumeChain: ParseBool(settings["snapshot-as-volume-chain"]),
		Servers:     NewStorageServers(settings),
	}
	if kind == PBS {
		s.Repository = Repository{
			Server: strings.ToLower(strings.Trim(settings["server"], "[]")), Port: cmp.Or(settings["port"], "8007"),
			Fingerprint: strings.ToLower(settings["fingerprint"]),
			Datastore:   settings["datastore"], Namespace: settings["namespace"], User: settings["username"],
		}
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
	case "nfs", "cifs", "rbd", "cephfs", "glusterfs", "iscsi", "iscsidirect", "zfs", "drbd", PBS:
		return true
	}
	return false
}
