package proxmox

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// maxJobFailures is how many failures of whole jobs are kept for a host.
	maxJobFailures = 32
	// queueGap is the longest pause, in seconds, between tasks that count as one queue.
	queueGap = 5 * 60
	// forgetAfter is how long, in seconds, the runs of a guest that is not listed are kept.
	forgetAfter = 24 * 3600
)

// BackupTask is a vzdump task that has ended. Times are seconds since the epoch.
type BackupTask struct {
	Host       string
	Start, End int64
	VMID       int // 0 unless it had exactly one guest on the host
	Status     string
}

// TaskSucceeded reads the status of a task of any type that has ended.
func TaskSucceeded(status string) bool {
	return status == "OK" || strings.HasPrefix(status, "WARNINGS:")
}

// NeedsLog reports whether the task's log says more than its status.
func (t BackupTask) NeedsLog() bool { return t.VMID == 0 || !TaskSucceeded(t.Status) }

// reachedEveryGuest reports whether the log has a result for each guest of the task.
func (t BackupTask) reachedEveryGuest() bool {
	return TaskSucceeded(t.Status) || t.Status == "job errors"
}

func (t BackupTask) run() *BackupRun { return &BackupRun{Host: t.Host, Start: t.Start, TaskEnd: t.End} }

func (t BackupTask) failedRun() *BackupRun {
	run := t.run()
	run.Failure = failureText(t.Status)
	return run
}

// BackupRun is one try at backing up one guest. Times are seconds since the epoch.
type BackupRun struct {
	Host           string
	Kind           string // of the guest; empty if the log was not read or does not say
	Start, TaskEnd int64
	Failure        string // the cause; empty if it worked
}

// LaterRun returns the run that ended last, or else b. Either may be nil.
func LaterRun(a, b *BackupRun) *BackupRun {
	if b == nil || a != nil && cmp.Or(cmp.Compare(a.TaskEnd, b.TaskEnd), cmp.Compare(a.Start, b.Start)) > 0 {
		return a
	}
	return b
}

// BackupHistory sums up the tasks of one host. Once it is in a snapshot it must not be changed.
// Times are seconds since the epoch.
type BackupHistory struct {
	Zone   *time.Location
	ReadAt time.Time
	// Oldest is the end of the oldest task of any type, or else the first read.
	Oldest int64
	// Since is the time after which no task is missing. It is 0 if none ever is.
	Since int64
	// Running has the start of each vzdump task that runs or is queued.
	Running []int64

	Guests              map[int]GuestRuns
	Failures            []*JobFailure // from the newest
	busyFrom, busyUntil int64         // the last row of tasks that have ended
}

// GuestRuns is what tasks say of one VMID.
type GuestRuns struct {
	Last, Good *BackupRun
	Replaced   int64 // when a guest of this VMID was last created or destroyed
}

// Merge returns the later of each of the two.
func (r GuestRuns) Merge(other GuestRuns) GuestRuns {
	return GuestRuns{LaterRun(r.Last, other.Last), LaterRun(r.Good, other.Good), max(r.Replaced, other.Replaced)}
}

// JobFailure is a task that ended before it had reached all its guests.
type JobFailure struct {
	Run     *BackupRun
	Job     *BackupJob // nil if the log does not say what was selected
	Storage string     // the one that the error names, if any
}

// Clone returns a history to add to. It leaves out the guests that have long been gone from c.
func (h *BackupHistory) Clone(c *Cluster) *BackupHistory {
	clone := *h
	clone.Guests, clone.Failures = maps.Clone(h.Guests), slices.Clone(h.Failures)
	maps.DeleteFunc(clone.Guests, func(vmid int, r GuestRuns) bool {
		newest := r.Replaced
		if r.Last != nil {
			newest = max(newest, r.Last.TaskEnd)
		}
		return newest < h.ReadAt.Unix()-forgetAfter && c.Guest(vmid) == nil
	})
	return &clone
}

// AddTask takes what a task says without its log. Tasks must come in the order of their start.
func (h *BackupHistory) AddTask(t BackupTask) {
	if t.Start > h.busyUntil+queueGap {
		h.busyFrom = t.Start
	}
	h.busyFrom, h.busyUntil = min(h.busyFrom, t.Start), max(h.busyUntil, t.End)
	switch {
	case t.VMID == 0:
	case TaskSucceeded(t.Status):
		h.addRun(t.VMID, t.run())
	default:
		h.addRun(t.VMID, t.failedRun())
	}
}

// AddRuns takes the results in the first part of a log.
func (h *BackupHistory) AddRuns(l *BackupLog) {
	for vmid, run := range l.runs {
		h.addRun(vmid, run)
	}
}

// AddLog takes the whole log of a task that has been added. Logs may come in any order.
func (h *BackupHistory) AddLog(l *BackupLog) {
	h.AddRuns(l)
	if l.task.VMID != 0 || l.task.reachedEveryGuest() {
		return
	}
	failure := &JobFailure{Run: l.task.failedRun(), Job: l.job, Storage: storageOfFailure(l.task.Status)}
	h.Failures = append(h.Failures, failure)
	slices.SortStableFunc(h.Failures, func(a, b *JobFailure) int { return cmp.Compare(b.Run.TaskEnd, a.Run.TaskEnd) })
	h.Failures = h.Failures[:min(len(h.Failures), maxJobFailures)]
}

// Replaced notes that a guest was created or destroyed, so that older runs are not those of today's guest.
func (h *BackupHistory) Replaced(vmid int, at int64) { h.merge(vmid, GuestRuns{Replaced: at}) }

func (h *BackupHistory) addRun(vmid int, run *BackupRun) {
	runs := GuestRuns{Last: run}
	if run.Failure == "" {
		runs.Good = run
	}
	h.merge(vmid, runs)
}

func (h *BackupHistory) merge(vmid int, runs GuestRuns) {
	if h.Guests == nil {
		h.Guests = map[int]GuestRuns{}
	}
	h.Guests[vmid] = h.Guests[vmid].Merge(runs)
}

// BusySince returns since when one task has followed another up to now, and reports whether any runs.
func (h *BackupHistory) BusySince() (int64, bool) {
	if len(h.Running) == 0 {
		return 0, false
	}
	since := slices.Min(h.Running)
	if since <= h.busyUntil+queueGap {
		since = min(since, h.busyFrom)
	}
	return since, true
}

func storageOfFailure(status string) string {
	for _, lead := range []string{"could not activate storage '", "could not get storage information for '"} {
		if _, rest, found := strings.Cut(status, lead); found {
			name, _, _ := strings.Cut(rest, "'")
			return strings.Clone(name)
		}
	}
	return ""
}
