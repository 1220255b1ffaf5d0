// Package pbs says what is known of a Proxmox Backup Server at one moment.
package pbs

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// The parts of a backup server.
const (
	PartStatus  = "status"  // datastores and the token's privileges; every other part needs it
	PartJobs    = "jobs"    // garbage collection, verification, pruning, sync and tape
	PartBackups = "backups" // those in the namespaces that Proxmox storages name
)

// Parts lists every part.
func Parts() []string { return []string{PartStatus, PartJobs, PartBackups} }

// Snapshot is what a source knows at one moment. It must not be changed.
type Snapshot struct {
	Name string // the pbs_server label
	Identity
	Parts  health.Parts
	Server *Server // nil while the status part is down
}

// Identity is what a Proxmox storage can know a server by.
type Identity struct {
	Host, Port  string // as the exporter reaches it
	Fingerprint string // of its certificate, in lower case; empty until it has answered
}

// Server is a Proxmox Backup Server.
type Server struct {
	Datastores []Datastore // by name
	Jobs       []Job       // by type, then ID
	Missing    []Grant     // what the token lacks, by path
	Listings   map[Namespace]*Listing
}

// Datastore is a place for backups. Sizes are in bytes, and unknown for one in S3.
type Datastore struct {
	Name        string
	Active      maybe.Bool
	Fault       string // why it is not active
	Maintenance string // the mode, such as read-only or offline; empty for none
	Removable   bool
	InS3        bool
	// The file system can reserve some of Total, so Used and Available need not add up to it.
	Total, Used, Available maybe.Float
	// FullAt is the server's own forecast, in seconds since the epoch. It is unknown unless usage grows.
	FullAt maybe.Float
}

// UsedRatio returns the usage over the space that backups can take.
func (d *Datastore) UsedRatio() maybe.Float { return d.Used.Div(d.Used.Add(d.Available)) }

// Datastore returns the named datastore, or nil.
func (s *Server) Datastore(name string) *Datastore {
	i := slices.IndexFunc(s.Datastores, func(d Datastore) bool { return d.Name == name })
	if i < 0 {
		return nil
	}
	return &s.Datastores[i]
}

// The privileges that the exporter uses. None of them can read a backup's data, or change anything.
const (
	DatastoreAudit = "Datastore.Audit"
	RemoteAudit    = "Remote.Audit"
	TapeAudit      = "Tape.Audit"
)

// Grant is a privilege that the token lacks. The server then leaves things out of its lists, with no error.
type Grant struct {
	Token     string // USER@REALM!NAME
	Path      string
	Privilege string
	Hides     string // what the token does not see, as a noun
	Command   string // that grants it, on the server
}
