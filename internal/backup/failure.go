package backup

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// failureOfJob returns the newest failure on the guest's host that kept a job to
// one of some storages from reaching it, if that came after its last run there.
func (c *guestCase) failureOfJob(last *proxmox.BackupRun, among func(storage string) bool) *proxmox.BackupRun {
	g := c.guest
	for _, failure := range c.history.Failures {
		if last != nil && last.TaskEnd >= failure.Run.TaskEnd {
			break
		}
		cameLater := int64(g.Stats.Started.Value()) > failure.Run.TaskEnd && (last == nil || last.Host != g.Host)
		if !cameLater && c.affectedBy(failure, among) {
			return c.own(failure.Run)
		}
	}
	return nil
}

func (c *guestCase) affectedBy(failure *proxmox.JobFailure, among func(storage string) bool) bool {
	if failure.Job != nil {
		return among(failure.Job.Storage) && failure.Job.Selects(c.guest)
	}
	if len(c.jobs) == 0 {
		return false
	}
	failed, found := c.failedJobs[failure]
	if !found {
		failed = c.jobsBehind(failure)
		c.failedJobs[failure] = failed
	}
	return slices.ContainsFunc(c.jobs, func(job *proxmox.ScheduledJob) bool { return among(job.Storage) && slices.Contains(failed, job) })
}

// jobsBehind returns the jobs that a task may have been, when it failed before it
// wrote its command line. No task names its job, so this goes by the storage that
// the error names, and by which jobs were due then.
func (c *guestCase) jobsBehind(failure *proxmox.JobFailure) []*proxmox.ScheduledJob {
	var toStorage, due []*proxmox.ScheduledJob
	storage := failure.Run.Storage
	for _, job := range c.BackupJobs.Several {
		if !job.RunsOn(failure.Run.Host) || storage != proxmox.UnknownStorage && job.Storage != "" && job.Storage != storage {
			continue
		}
		if job.Storage == storage {
			toStorage = append(toStorage, job)
		}
		if wasDue(job, failure.Run.Start, c.history.Zone) {
			due = append(due, job)
		}
	}
	if len(due) > 0 {
		return due
	}
	return toStorage // started by hand, or late
}

// mayHaveBeenFor reports whether a run whose storage is unknown may have been to this one.
// It was not if only the guest's jobs to other storages were due then.
func (c *guestCase) mayHaveBeenFor(storage string, run *proxmox.BackupRun) bool {
	otherWasDue := false
	for _, job := range c.scheduled {
		if wasDue(job, run.Start, c.history.Zone) {
			if job.Storage == storage {
				return true
			}
			otherWasDue = true
		}
	}
	return !otherWasDue
}
