package pbs

import (
	"strings"
	"time"
)

// Namespace is a folder of backups in a datastore.
type Namespace struct {
	Datastore string
	Name      string // empty for the root
}

// The types of backup that guests have.
const (
	VM        = "vm"
	Container = "ct"
)

// GroupID names the backups of one guest in a namespace.
type GroupID struct {
	Type string // VM or Container
	VMID int
}

// Listing is the backups of guests in one namespace.
type Listing struct {
	ReadAt     time.Time
	Groups     map[GroupID]Group
	Incomplete bool // a row was skipped, so a group that is not in Groups may exist
}

// Group is the backups of one guest.
type Group struct {
	Owner string // the user or token that may add to it
	// ReadAt is when Backups was last known to be right. It is zero if they are unknown.
	ReadAt  time.Time
	Backups []Backup // those that are finished, from the oldest
}

// WritableBy reports whether a user or token may add backups to the group. A user may to the groups of its tokens.
func (g Group) WritableBy(id string) bool {
	user, _, _ := strings.Cut(g.Owner, "!")
	return id == g.Owner || id == user
}

// Backup is what the server calls a snapshot.
type Backup struct {
	Time         int64 // when it started, in seconds since the epoch
	Verification Verification
}

// Verification is the result of a backup's last verification on its own datastore.
type Verification uint8

// The results of a verification.
const (
	Unverified Verification = iota
	Passed
	Failed // or the server cannot read the backup's manifest
)
