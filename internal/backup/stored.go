package backup

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

const (
	// startSlack is how far, in seconds, a backup's own time may lie before the start that its log gives.
	startSlack = 60
	// clockSlack is how far a host's clock may be behind the exporter's before a listing seems later than a task that it preceded.
	clockSlack = 5 * time.Minute
)

// Unlisted says why the backups of a guest in a storage are not known.
type Unlisted uint8

// The reasons why backups are not known.
const (
	Listed          Unlisted = iota
	NotListable              // the storage is unnamed, or of a kind that cannot be listed
	FilesNotListed           // it is a folder, and no host has listed it
	NoServer                 // no source reads its backup server
	ServerDown               // that source is down
	DatastoreAway            // its datastore is offline, or the token does not see it
	ServerNotListed          // the listing is still to come, or fails
	OtherWriter              // its backups with this VMID are, or may be, those of another cluster
)

// Stored is the finished backups of one guest in one storage. Times are seconds since the epoch.
type Stored struct {
	Unlisted Unlisted
	Count    int
	Newest   maybe.Float
	// Missing says that the backup of the last good task is not there, and no newer one is.
	Missing maybe.Bool

	// Only a backup server verifies.
	Verifies     bool
	Verified     maybe.Float // the newest that passed
	Usable       maybe.Float // the newest that did not fail
	Failures     int
	NewestFailed bool

	readAt time.Time
}

// Known reports whether the storage has been listed for the guest.
func (s *Stored) Known() bool { return s.Unlisted == Listed }

// add counts a backup, unless it is older than the guest, and so of an earlier one with its VMID.
func (s *Stored) add(g *proxmox.Guest, b pbs.Backup) {
	if b.Time < g.CreatedAt {
		return
	}
	at := maybe.Of(float64(b.Time))
	s.Count++
	if at.Value() >= s.Newest.Value() {
		s.Newest = at
		s.NewestFailed = b.Verification == pbs.Failed
	}
	if b.Verification == pbs.Failed {
		s.Failures++
		return
	}
	s.Usable = maybe.Of(max(s.Usable.Value(), at.Value()))
	if b.Verification == pbs.Passed {
		s.Verified = maybe.Of(max(s.Verified.Value(), at.Value()))
	}
}

// compare sets Missing. A listing from before the task's end cannot have its backup yet.
func (s *Stored) compare(tasks *proxmox.StorageBackup) {
	switch {
	case !s.Known() || tasks == nil || tasks.LastGood == nil:
	case s.Newest.Known() && int64(s.Newest.Value()) >= tasks.LastGood.Start-startSlack:
		s.Missing = maybe.No
	case s.readAt.After(time.Unix(tasks.LastGood.TaskEnd, 0).Add(clockSlack)):
		s.Missing = maybe.Yes
	}
}
