package api

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func backupParts() table {
	return table{
		cluster: []declaration[proxmox.Facts]{backupPart()},
		host:    []declaration[proxmox.Host]{backupHistoryPart(), backupFilesPart()},
	}
}

func backupPart() *clusterPart[*proxmox.BackupJobs] {
	return &clusterPart[*proxmox.BackupJobs]{
		Name: proxmox.PartBackup, Every: time.Minute,
		Fetch: getBackupJobs,
		Apply: func(f *proxmox.Facts, jobs *proxmox.BackupJobs) { f.BackupJobs = jobs },
	}
}

// getBackupJobs reads the jobs themselves, because Proxmox's own list of
// uncovered guests counts a disabled job as cover.
func getBackupJobs(ctx context.Context, q request, _ *proxmox.BackupJobs) (*proxmox.BackupJobs, error) {
	const path = "/cluster/backup"
	var jobs []proxmox.BackupJob
	err := getSettings(ctx, q, path, func(settings map[string]string) error {
		jobs = append(jobs, proxmox.NewBackupJob(settings))
		return nil
	})
	return proxmox.IndexBackupJobs(jobs, func(job string, err error) { q.skip(job, path, err) }), err
}
