package proxmox

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// maxJobFailures is how many failures of whole jobs are kept for a host.
	maxJobFailures = 256
	// queueGap is the longest pause, in seconds, between tasks that count as one queue.
	queueGap = 5 * 60
	// forgetAfter is how long, in seconds, the runs of a guest that is not listed are kept.
	forgetAfter = 24 * 3600
)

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

	Guests map[int]GuestRuns
	// Unread has the runs of tasks with one guest whose logs are still to be read.
	Unread              map[int]GuestRuns
	Failures            []*JobFailure // from the newest
	busyFrom, busyUntil int64         // the last row of tasks that have ended
}

// JobFailure is a task that ended before it had reached all its guests.
type JobFailure struct {
	Run *BackupRun
	Job *BackupJob // nil if the log does not say what was selected
}

// Clone returns a history to add to. It leaves out the guests that have long been gone from c.
func (h *BackupHistory) Clone(c *Cluster) *BackupHistory {
	clone := *h
	clone.Guests, clone.Failures = maps.Clone(h.Guests), slices.Clone(h.Failures)
	maps.DeleteFunc(clone.Guests, func(vmid int, r GuestRuns) bool {
		return r.newest() < h.ReadAt.Unix()-forgetAfter && c.Guest(vmid) == nil
	})
	return &clone
}

// AddTask notes that the host was busy with a task. Tasks must come in the order of their start.
func (h *BackupHistory) AddTask(t BackupTask) {
	if t.Start > h.busyUntil+queueGap {
		h.busyFrom = t.Start
	}
	h.busyFrom, h.busyUntil = min(h.busyFrom, t.Start), max(h.busyUntil, t.End)
}

// SetUnread takes the tasks whose logs are still to be read.
func (h *BackupHistory) SetUnread(tasks []BackupTask) {
	h.Unread = map[int]GuestRuns{}
	for _, t := range tasks {
		if t.VMID == 0 {
			h.Since = max(h.Since, t.End)
		} else {
			h.Unread[t.VMID] = h.Unread[t.VMID].Merge(runsOf(t.Run()))
		}
	}
}

// AddRuns takes the results in the first part of a log.
func (h *BackupHistory) AddRuns(l *BackupLog) {
	for vmid, run := range l.runs {
		h.AddRun(vmid, run)
	}
}

// AddLog takes the whole log of a task. Logs may come in any order.
func (h *BackupHistory) AddLog(l *BackupLog) {
	h.AddRuns(l)
	switch vmid := l.task.VMID; {
	case vmid != 0 && l.runs[vmid] == nil:
		h.AddRun(vmid, l.taskRun())
	case vmid == 0 && !l.task.reachedEveryGuest():
		h.Failures = append(h.Failures, &JobFailure{Run: l.taskRun(), Job: l.job})
		slices.SortStableFunc(h.Failures, func(a, b *JobFailure) int { return cmp.Compare(b.Run.TaskEnd, a.Run.TaskEnd) })
		h.Failures = h.Failures[:min(len(h.Failures), maxJobFailures)]
	}
}

// Destroyed notes that a guest was destroyed, so that older runs are not those of today's guest.
func (h *BackupHistory) Destroyed(vmid int, at int64) { h.merge(vmid, GuestRuns{Replaced: at}) }

// Created notes that a guest was created, so that neither older runs nor older backups are its own.
func (h *BackupHistory) Created(vmid int, at int64) {
	h.merge(vmid, GuestRuns{Replaced: at, Created: at})
}

// AddRun takes one result of a guest.
func (h *BackupHistory) AddRun(vmid int, run *BackupRun) { h.merge(vmid, runsOf(run)) }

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
