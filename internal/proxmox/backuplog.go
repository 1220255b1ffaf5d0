package proxmox

import (
	"fmt"
	"strings"
	"time"
)

// BackupLog gathers what the log of a vzdump task says of each guest. Lines
// about containers say VM too.
type BackupLog struct {
	task    BackupTask
	zone    *time.Location
	job     *BackupJob // from the command line; nil if the task failed before it
	runs    map[int]*BackupRun
	current *BackupRun // started, and has not ended
	ended   bool       // the log has the task's last line
}

// NewBackupLog returns an empty log of a task on a host in the zone.
func NewBackupLog(task BackupTask, zone *time.Location) *BackupLog {
	return &BackupLog{task: task, zone: zone, runs: map[int]*BackupRun{}}
}

// Add takes the next line.
func (l *BackupLog) Add(line string) {
	if rest, ok := strings.CutPrefix(line, "INFO: starting new backup job: vzdump "); ok && l.job == nil {
		l.job = new(ParseVZDump(strings.Fields(rest)))
		l.job.Storage = strings.Clone(l.job.Storage) // each run keeps it, and must not keep the line
	}
	if _, kind, ok := guestLine(line, "INFO: Starting Backup of VM "); ok {
		l.current = l.taskRun()
		for _, known := range []string{QEMU, LXC} {
			if kind == "("+known+")" {
				l.current.Kind = known
			}
		}
	}
	if rest, ok := strings.CutPrefix(line, "INFO: Backup started at "); ok && l.current != nil {
		// A time outside the task comes from a repeated hour, or from a zone that has been changed.
		if t, err := time.ParseInLocation(time.DateTime, rest, l.zone); err == nil && t.Unix() >= l.task.Start && t.Unix() <= l.task.End {
			l.current.Start = t.Unix()
		}
	}
	if vmid, _, ok := guestLine(line, "INFO: Finished Backup of VM "); ok {
		l.end(vmid, "")
	}
	if vmid, rest, ok := guestLine(line, "ERROR: Backup of VM "); ok && strings.HasPrefix(rest, "failed") {
		l.end(vmid, failureText(strings.TrimLeft(strings.TrimPrefix(rest, "failed"), " -")))
	}
	l.ended = l.ended || strings.HasPrefix(line, "TASK ")
}

// taskRun returns the result of the task as a whole, with the storage of its command line.
func (l *BackupLog) taskRun() *BackupRun {
	run := l.task.Run()
	if l.job != nil {
		run.Storage = l.job.Storage
	}
	return run
}

// end notes a guest's result. A guest can fail with no start.
func (l *BackupLog) end(vmid int, failure string) {
	run := l.current
	if run == nil {
		run = l.taskRun()
	}
	run.Failure = failure
	l.runs[vmid], l.current = run, nil
}

// Missing reports whether what was added cannot be the task's log, as when the file has been deleted.
func (l *BackupLog) Missing() bool { return l.job == nil && !l.ended && l.task.reachedEveryGuest() }

// guestLine reads a line that has a VMID after the prefix.
func guestLine(line, prefix string) (vmid int, rest string, ok bool) {
	rest, ok = strings.CutPrefix(line, prefix)
	if !ok {
		return 0, "", false
	}
	id, rest, _ := strings.Cut(rest, " ")
	vmid, ok = ParseVMID(id)
	return vmid, rest, ok
}

// failureText is never empty, and is a short copy, so that the log can be freed.
func failureText(cause string) string {
	switch cause = strings.TrimSpace(cause); cause {
	case "":
		return "no cause is given"
	case "unexpected status":
		return "its task died"
	}
	return fmt.Sprintf("%.200s", cause)
}
