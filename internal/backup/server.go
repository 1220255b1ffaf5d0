package backup

import (
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Storage is a Proxmox storage on a backup server.
type Storage struct {
	Source *proxmox.Snapshot
	Name   string
	proxmox.Repository
	Server *pbs.Snapshot // nil unless a source reads it
	// Written says that a job of its cluster writes to it.
	Written bool
	// OtherWriters are the storages by which other clusters' jobs write to the same namespace.
	OtherWriters []*Storage

	host string // that the server runs on; empty if it is elsewhere, or its backups are copied elsewhere
}

// SharesNamespace reports whether the jobs of two clusters write to its namespace.
func (s *Storage) SharesNamespace() bool { return s.Written && len(s.OtherWriters) > 0 }

func (s *Storage) namespace() pbs.Namespace {
	return pbs.Namespace{Datastore: s.Datastore, Name: s.Namespace}
}

func joinStorages(clusters []*proxmox.Snapshot, servers []*pbs.Snapshot) []Storage {
	identities := make([]pbs.Identity, len(servers))
	for i, server := range servers {
		identities[i] = server.Identity
	}
	var storages []Storage
	for _, source := range clusters {
		c := source.Cluster
		if c == nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(c.StorageConfigs)) {
			config := c.StorageConfigs[name]
			if config.Kind != proxmox.PBS {
				continue
			}
			s := Storage{Source: source, Name: name, Repository: config.Repository, Written: writesTo(c, name)}
			if i := pbs.Match(s.Repository, identities); i >= 0 {
				s.Server = servers[i]
			}
			if !s.copiedElsewhere(servers) {
				s.host = hostOf(c, s.Repository.Server)
			}
			storages = append(storages, s)
		}
	}
	for i := range storages {
		for j := range storages {
			if s, other := &storages[i], &storages[j]; other.Written && other.Source != s.Source && s.sameNamespace(other) {
				s.OtherWriters = append(s.OtherWriters, other)
			}
		}
	}
	return storages
}

func writesTo(c *proxmox.Cluster, storage string) bool {
	for i := range c.Guests {
		if c.Guests[i].BackupsTo(storage) != nil {
			return true
		}
	}
	return false
}

// hostOf returns the host that has an address, or that runs the guest that has it. It is empty if there is none.
func hostOf(c *proxmox.Cluster, address string) string {
	switch host, guest := c.WhoHas(address); {
	case host != nil:
		return host.Name
	case guest != nil:
		return guest.Host
	}
	return ""
}

func (s *Storage) sameNamespace(other *Storage) bool {
	switch {
	case s.Datastore == "" || s.namespace() != other.namespace():
		return false
	case s.Server != nil && other.Server != nil:
		return s.Server == other.Server
	}
	return pbs.Match(s.Repository, []pbs.Identity{{Host: other.Repository.Server, Port: other.Port, Fingerprint: other.Fingerprint}}) == 0
}

// copiedElsewhere reports whether the namespace's backups also leave the server: to S3, to tape, or by a sync.
func (s *Storage) copiedElsewhere(servers []*pbs.Snapshot) bool {
	for _, server := range servers {
		if server.Server == nil {
			continue
		}
		own := server == s.Server
		if d := server.Server.Datastore(s.Datastore); own && d != nil && d.InS3 {
			return true
		}
		for i := range server.Server.Jobs {
			job := &server.Server.Jobs[i]
			sent := own && (job.Push || job.Type == pbs.Tape) && job.Covers(s.namespace())
			pulled := !own && job.Type == pbs.Sync && !job.Push && job.Remote != "" && job.RemoteDatastore == s.Datastore
			if (sent || pulled) && !job.Failed() {
				return true
			}
		}
	}
	return false
}

func (s *Storage) onlyOn(g *proxmox.Guest) bool { return s.host == g.Host }

// listing returns that of the storage's namespace, or why there is none.
func (s *Storage) listing() (*pbs.Listing, Unlisted) {
	switch {
	case s.Server == nil:
		return nil, NoServer
	case s.Server.Server == nil:
		return nil, ServerDown
	}
	if listing := s.Server.Server.Listings[s.namespace()]; listing != nil {
		return listing, Listed
	}
	if d := s.Server.Server.Datastore(s.Datastore); d == nil || d.Active != maybe.Yes {
		return nil, DatastoreAway
	}
	return nil, ServerNotListed
}

func (s *Storage) stored(g *proxmox.Guest) Stored {
	listing, why := s.listing()
	if listing == nil {
		return Stored{Unlisted: why}
	}
	id := pbs.GroupID{Type: pbs.VM, VMID: g.VMID}
	if g.Kind == proxmox.LXC {
		id.Type = pbs.Container
	}
	group, exists := listing.Groups[id]
	switch {
	case !exists && !listing.Incomplete:
		return Stored{Verifies: true, readAt: listing.ReadAt}
	case group.ReadAt.IsZero():
		return Stored{Unlisted: ServerNotListed}
	case s.mayBeAnothers(g, group):
		return Stored{Unlisted: OtherWriter}
	}
	stored := Stored{Verifies: true, readAt: group.ReadAt}
	for _, b := range group.Backups {
		stored.add(g, b)
	}
	return stored
}

// mayBeAnothers reports whether a group with the guest's VMID may hold another guest's backups. Nothing in a group
// names its cluster, but only its owner can add to it. A storage that no job writes to may hold synced copies, whatever their owner.
func (s *Storage) mayBeAnothers(g *proxmox.Guest, group pbs.Group) bool {
	if s.Written && s.User != "" && group.Owner != "" && !group.WritableBy(s.User) {
		return true
	}
	return slices.ContainsFunc(s.OtherWriters, func(other *Storage) bool {
		twin := other.Source.Cluster.Guest(g.VMID)
		return !s.Written || twin != nil && twin.Kind == g.Kind && group.WritableBy(other.User)
	})
}
