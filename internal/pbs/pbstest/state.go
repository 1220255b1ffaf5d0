// Package pbstest is a stand-in for a Proxmox Backup Server, with the oddities of the real one's replies.
package pbstest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The account of a Server. Its secret must not leave the exporter.
const (
	Secret = "5b1e07aa-secret-c3d9"
	Token  = "monitor@pbs!exporter:" + Secret
	// Writer is the token with which Proxmox VE writes its backups.
	Writer = "pve@pbs!lab"
	// Node is the server's own name.
	Node = "pbs1"
)

// State is what a Server answers from.
type State struct {
	Datastores []Datastore
	Jobs       []Job
	Backups    []Backup
	// ACL has the token's privileges by path. Each propagates.
	ACL map[string][]string
	// Old answers as version 3.1 does: no push jobs, and a running upload as a group's last backup.
	Old bool
	// Fault sees each request first, and reports whether it has answered it.
	Fault func(http.ResponseWriter, *http.Request) bool
}

// Datastore describes a datastore. Sizes are in bytes.
type Datastore struct {
	Name        string
	Total, Used int64
	FullAt      int64  // the forecast; 0 if usage is flat
	Maintenance string // such as "offline,message=disk swap"
	Mount       string // mounted or notmounted, if it is removable
	S3          bool
	Broken      bool // its file system does not answer
}

// Job describes a job. Times are seconds since the epoch.
type Job struct {
	Type, ID             string // the type is gc, verify, prune, sync or tape; a gc has no ID
	Datastore, Namespace string
	State                string // of the last run: OK, or an error; empty if it never ran
	End                  int64
	Next                 int64 // 0 without a schedule
	Running, Disabled    bool
	Push                 bool   // of a sync, which always has a remote
	RemoteDatastore      string // of a sync
}

// Backup describes a snapshot.
type Backup struct {
	Datastore, Namespace string
	Type                 string // empty for vm
	VMID                 int
	Time                 int64
	Owner                string // empty for Writer
	Verified             string // ok or failed; empty if it never was
	VerifiedOn           string // NODE/DATASTORE, if a sync has copied the result from there
	Uploading            bool
	BadManifest          bool
}

// Healthy returns a server with the datastore main, whose daily jobs worked an hour ago, and a token with every role that is needed.
func Healthy() *State {
	now := time.Now().Unix()
	s := &State{
		Datastores: []Datastore{{Name: "main", Total: 4 << 40, Used: 1 << 40}},
		ACL:        map[string][]string{"/datastore": {"Datastore.Audit"}, "/remote": {"Remote.Audit"}, "/tape": {"Tape.Audit"}},
	}
	for _, job := range []Job{{Type: "gc"}, {Type: "prune", ID: "prune-main"}, {Type: "verify", ID: "verify-main"}} {
		job.Datastore, job.State = "main", "OK"
		job.End, job.Next = now-3600, now+23*3600
		s.Jobs = append(s.Jobs, job)
	}
	return s
}

// Job returns the first job of a type.
func (s *State) Job(jobType string) *Job {
	return &s.Jobs[slices.IndexFunc(s.Jobs, func(j Job) bool { return j.Type == jobType })]
}

// Newest returns the last backup of a guest.
func (s *State) Newest(vmid int) *Backup {
	var newest *Backup
	for i := range s.Backups {
		if b := &s.Backups[i]; b.VMID == vmid && (newest == nil || b.Time > newest.Time) {
			newest = b
		}
	}
	return newest
}

// Forget removes every backup of a guest.
func (s *State) Forget(vmid int) {
	s.Backups = slices.DeleteFunc(s.Backups, func(b Backup) bool { return b.VMID == vmid })
}

// can goes by the deepest ACL on the path, which replaces those above it.
func (s *State) can(path, privilege string) bool {
	for path = strings.TrimSuffix(path, "/"); path != ""; path = path[:strings.LastIndex(path, "/")] {
		if privileges, set := s.ACL[path]; set {
			return slices.Contains(privileges, privilege)
		}
	}
	return slices.Contains(s.ACL["/"], privilege)
}

func upid(node, worker, id string, start int64) string {
	id = strings.NewReplacer(":", `\x3a`, "-", `\x2d`).Replace(id)
	return fmt.Sprintf("UPID:%s:00000025:000023D8:0000000B:%08X:%s:%s:root@pam:", node, start, worker, id)
}
