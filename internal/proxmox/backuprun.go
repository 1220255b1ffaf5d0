package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

// UnknownStorage stands for the storage of a run whose log was not read, or does not say.
const UnknownStorage = "?"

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

// reachedEveryGuest reports whether the log has a result for each guest of the task.
func (t BackupTask) reachedEveryGuest() bool {
	return TaskSucceeded(t.Status) || t.Status == "job errors"
}

// Run returns what the task says without its log.
func (t BackupTask) Run() *BackupRun {
	run := &BackupRun{Host: t.Host, Storage: UnknownStorage, Start: t.Start, TaskEnd: t.End}
	if TaskSucceeded(t.Status) {
		return run
	}
	run.Failure = failureText(t.Status)
	for _, lead := range []string{"could not activate storage '", "could not get storage information for '"} {
		if _, rest, found := strings.Cut(t.Status, lead); found {
			name, _, _ := strings.Cut(rest, "'")
			run.Storage = strings.Clone(name)
		}
	}
	return run
}

// BackupRun is one try at backing up one guest. Times are seconds since the epoch.
type BackupRun struct {
	Host           string
	Storage        string // empty for the host's default; or UnknownStorage
	Kind           string // of the guest; empty if the log was not read or does not say
	Start, TaskEnd int64
	Failure        string // the cause; empty if it worked
}

// Failed reports whether there is a run, and it failed.
func (r *BackupRun) Failed() bool { return r != nil && r.Failure != "" }

// LaterRun returns the run that ended last, or else b. Either may be nil.
func LaterRun(a, b *BackupRun) *BackupRun {
	if b == nil || a != nil && cmp.Or(cmp.Compare(a.TaskEnd, b.TaskEnd), cmp.Compare(a.Start, b.Start)) > 0 {
		return a
	}
	return b
}

// GuestRuns is what tasks say of one VMID. Histories share it, so it is never changed in place.
type GuestRuns struct {
	Storages []StorageRuns
	Replaced int64 // when a guest of this VMID was last created or destroyed
	Created  int64 // when one was last created. A guest that was destroyed and then restored was not
}

// StorageRuns are a guest's last run to one storage, and its last good one.
type StorageRuns struct {
	Storage    string
	Last, Good *BackupRun
}

func runsOf(run *BackupRun) GuestRuns {
	runs := StorageRuns{Storage: run.Storage, Last: run}
	if !run.Failed() {
		runs.Good = run
	}
	return GuestRuns{Storages: []StorageRuns{runs}}
}

// Merge returns the later runs of the two, for each storage.
func (r GuestRuns) Merge(other GuestRuns) GuestRuns {
	merged := GuestRuns{Storages: other.Storages, Replaced: max(r.Replaced, other.Replaced), Created: max(r.Created, other.Created)}
	if len(r.Storages) == 0 {
		return merged
	}
	merged.Storages = slices.Clone(r.Storages)
	for _, add := range other.Storages {
		i := slices.IndexFunc(merged.Storages, func(s StorageRuns) bool { return s.Storage == add.Storage })
		if i < 0 {
			merged.Storages = append(merged.Storages, add)
			continue
		}
		s := &merged.Storages[i]
		s.Last = LaterRun(s.Last, add.Last)
		s.Good = LaterRun(s.Good, add.Good)
	}
	return merged
}

// newest returns the time of the last thing that happened to the VMID.
func (r GuestRuns) newest() int64 {
	newest := r.Replaced
	for _, s := range r.Storages {
		newest = max(newest, s.Last.TaskEnd)
	}
	return newest
}
