package proxmox

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// PartBackupHistory is each host's vzdump tasks and their logs. The files lack it.
const PartBackupHistory = "backup_history"

// PartBackupFiles is the backups that directories and network shares hold. Only the API has it.
const PartBackupFiles = "backup_files"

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
	// Files are the backups that the host has listed, by storage. A shared storage is listed by one host only.
	Files map[string]*BackupFiles
}

// KeepsBackupFiles reports whether a kind of storage keeps its backups as files in a folder.
func KeepsBackupFiles(kind string) bool {
	return slices.Contains([]string{"dir", "nfs", "cifs", "cephfs", "btrfs", "glusterfs"}, kind)
}

// GuestID is what a backup says of whose it is.
type GuestID struct {
	Kind string // QEMU or LXC
	VMID int
}

// BackupFiles are the backups in one folder.
type BackupFiles struct {
	ReadAt     time.Time
	Count      int
	Times      map[GuestID][]int64 // of each guest's backups, in seconds since the epoch
	Incomplete bool                // a row was skipped
}

// GuestBackup is what is known of a guest's backups. Times are seconds since the epoch.
type GuestBackup struct {
	BrokenJob      *BackupJob // a job that would cover it, if none does
	JobFault       JobFault   // why that one cannot work
	BackupExpected bool       // false for a template, and with the no-backup tag
	BackedUp       maybe.Bool // whether an enabled job that can work covers it
	// StaleBackupLock says that it has the backup lock, and no backup runs on its host.
	StaleBackupLock bool

	// BackupStorages has the results for each storage that its jobs write to, by name. It is empty unless one job can work.
	BackupStorages []StorageBackup
	// These are the worst of those results. Without a job, LastBackup is its last run to any storage.
	LastBackup    *BackupRun // nil if unknown
	BackupDue     maybe.Float
	BackupOverdue maybe.Bool

	LastGoodBackup *BackupRun // to any storage; nil if unknown
	// CreatedAt is when the guest was made, or 0. A backup from before is that of an earlier guest with its VMID.
	CreatedAt int64

	// These pass from one snapshot to the next.
	KnownCover  BackupCover
	LockedSince time.Time // when its backup lock was first seen
}

// BackupsTo returns the results for a storage, or nil if no job of the guest writes there.
func (g *GuestBackup) BackupsTo(storage string) *StorageBackup {
	for i := range g.BackupStorages {
		if g.BackupStorages[i].Storage == storage {
			return &g.BackupStorages[i]
		}
	}
	return nil
}

// BackupResultWithheld reports whether a result of the guest is unknown because task logs are unread or deleted.
func (g *GuestBackup) BackupResultWithheld() bool {
	return slices.ContainsFunc(g.BackupStorages, func(s StorageBackup) bool { return s.Withheld })
}

// StorageBackup is what the tasks say of a guest's backups to one storage. Times are seconds since the epoch.
type StorageBackup struct {
	Storage        string     // empty for the host's default
	Last, LastGood *BackupRun // nil if unknown
	Due            maybe.Float
	Overdue        maybe.Bool
	// Withheld says that Last or Overdue is unknown because task logs are unread or deleted.
	Withheld     bool
	CoveredSince int64 // before this, the guest may not have existed, or had a job that writes there
}

// BackupCover is the storages that a guest's jobs wrote to, when its jobs were last known.
type BackupCover struct {
	At       int64
	Storages []StorageBackup
}

// Since returns since when a job of the guest may have written to the storage.
func (c BackupCover) Since(storage string) int64 {
	for _, s := range c.Storages {
		if s.Storage == storage {
			return s.CoveredSince
		}
	}
	return c.At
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
