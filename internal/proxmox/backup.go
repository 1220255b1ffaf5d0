package proxmox

import (
	"slices"
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// BackupJob is the part of a vzdump job that selects guests.
type BackupJob struct {
	Enabled        bool
	Host, Pool     string
	All            bool
	VMIDs, Exclude []string // sorted
}

// NewBackupJob reads a job from its settings, which the files and the API name alike.
func NewBackupJob(settings map[string]string) BackupJob {
	enabled, given := settings["enabled"] // the API writes false as ""
	return BackupJob{
		Enabled: !given || ParseBool(enabled),
		Host:    settings["node"],
		Pool:    settings["pool"],
		All:     ParseBool(settings["all"]),
		VMIDs:   ParseList(settings["vmid"]),
		Exclude: ParseList(settings["exclude"]),
	}
}

// backedUp says whether any enabled job covers the guest.
func backedUp(g *Guest, jobs []BackupJob, poolsKnown bool) maybe.Bool {
	vmid := strconv.Itoa(g.VMID)
	listed := func(vmids []string) bool {
		_, found := slices.BinarySearch(vmids, vmid)
		return found
	}
	answer := maybe.No
	for _, job := range jobs {
		if !job.Enabled || job.Host != "" && job.Host != g.Host {
			continue
		}
		covers := false
		switch {
		case job.Pool != "" && !poolsKnown:
			answer = maybe.Unknown
		case job.Pool != "":
			covers = job.Pool == g.Pool
		case len(job.VMIDs) > 0:
			covers = listed(job.VMIDs)
		default:
			covers = job.All && !listed(job.Exclude)
		}
		if covers {
			return maybe.Yes
		}
	}
	return answer
}

// BackupFacts are what a reader found out about backups.
type BackupFacts struct {
	BackupJobs   []BackupJob
	BackupsKnown bool
}

// GuestBackup is what is known of a guest's backups.
type GuestBackup struct {
	BackedUp maybe.Bool // whether an enabled job covers it
}

func (f *Facts) applyBackups() {
	if !f.BackupsKnown {
		return
	}
	for i := range f.Guests {
		f.Guests[i].BackedUp = backedUp(&f.Guests[i], f.BackupJobs, f.PoolsKnown)
	}
}
