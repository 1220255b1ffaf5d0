package pbs

import (
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// The types of job.
const (
	GC     = "gc"
	Prune  = "prune"
	Sync   = "sync"
	Tape   = "tape"
	Verify = "verify"
)

const (
	// Grace is how long after its time a job is overdue.
	Grace = time.Hour
	// MaxWait takes its place while a run may be under way, as the next cannot start before that has ended.
	MaxWait = 24 * time.Hour
)

// Job is an enabled job of a datastore. Times are seconds since the epoch.
type Job struct {
	Type, ID string // a garbage collection has the name of its datastore
	Namespace
	MaxDepth maybe.Float // how many levels of namespaces below its own it takes; unknown for all
	Schedule string      // empty if it is only started by hand

	Last *Run // the last run that has ended; nil if none is known
	// MayRun says that a run is under way, or that the server would not tell.
	MayRun  bool
	Due     maybe.Float
	Overdue maybe.Bool

	// For a sync:
	Push            bool   // it copies from here to the remote
	Remote          string // empty for another datastore of this server
	RemoteDatastore string
}

// Run is one run of a job.
type Run struct {
	End     int64
	Failure string // the cause; empty if it worked, even with warnings
}

// Failed reports whether the job's last run failed.
func (j *Job) Failed() bool { return j.Last != nil && j.Last.Failure != "" }

// Judge sets Overdue. before is the job as it was last read, or nil.
func (j *Job) Judge(before *Job, now time.Time) {
	// The server forgets the last result during a run. Without one, it can count the next run from now, which never comes.
	if j.Last == nil && before != nil {
		if before.Last == nil && before.MayRun == j.MayRun && before.Schedule == j.Schedule && j.Due.Known() {
			j.Due = before.Due.Or(j.Due)
		}
		j.Last = before.Last
	}
	if !j.Due.Known() {
		return
	}
	limit := Grace
	if j.MayRun {
		limit = MaxWait
	}
	j.Overdue = maybe.Is(now.Sub(time.Unix(int64(j.Due.Value()), 0)) > limit)
}

// Covers reports whether the job takes the backups of a namespace.
func (j *Job) Covers(n Namespace) bool {
	levels := func(name string) []string { return strings.FieldsFunc(name, func(r rune) bool { return r == '/' }) }
	inside := j.Name == "" || j.Name == n.Name || strings.HasPrefix(n.Name, j.Name+"/")
	depth := len(levels(n.Name)) - len(levels(j.Name))
	return j.Datastore == n.Datastore && inside && (!j.MaxDepth.Known() || float64(depth) <= j.MaxDepth.Value())
}
