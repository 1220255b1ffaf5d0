package proxmox

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// PartBackupHistory is each host's vzdump tasks and their logs. The files lack it.
const PartBackupHistory = "backup_history"

// BackupLock is the lock that a guest has while it is backed up.
const BackupLock = "backup"

// BackupFacts are what a reader found out about backups.
type BackupFacts struct {
	BackupJobs *BackupJobs // nil if unknown
}

// HostBackups is what is known of the backups on a host. Times are seconds since the epoch.
type HostBackups struct {
	History *BackupHistory // as last read, however long ago; nil if it never was
	Zone    *time.Location // nil if unknown
	// Running counts the vzdump tasks that run or are queued. It is unknown
	// unless the host is online and its history is recent.
	Running      maybe.Float
	RunningSince maybe.Float
	Next         maybe.Float // the next run of a job that covers a guest here
}

// GuestBackup is what is known of a guest's backups. Times are seconds since the epoch.
type GuestBackup struct {
	BackupExpected bool       // false for a template, and with the no-backup tag
	BackedUp       maybe.Bool // whether an enabled job that can work covers it
	BrokenJob      *BackupJob // if none does, one that would
	JobFault       JobFault   // why that one cannot work

	LastBackup, LastGoodBackup *BackupRun // nil if unknown
	BackupDue                  maybe.Float
	BackupOverdue              maybe.Bool
	// StaleBackupLock says that it has the backup lock, and no backup runs on its host.
	StaleBackupLock bool

	// These pass from one snapshot to the next.
	CoveredSince int64     // before this, it may not have existed or been in a job
	LockedSince  time.Time // when its backup lock was first seen
}

// JobFault says why a job cannot work on a host.
type JobFault uint8

// The faults of a job.
const (
	NoFault JobFault = iota
	StorageMissing
	StorageDisabled
	StorageNotOnHost
	StorageTakesNoBackups
	ScheduleSpent
)
