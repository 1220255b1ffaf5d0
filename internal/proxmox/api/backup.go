package api

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func backupPart() *clusterPart[[]proxmox.BackupJob] {
	return &clusterPart[[]proxmox.BackupJob]{
		Name: proxmox.PartBackup, Every: time.Minute,
		Fetch: getBackupJobs,
		Apply: func(f *proxmox.Facts, jobs []proxmox.BackupJob) { f.BackupJobs, f.BackupsKnown = jobs, true },
	}
}

// getBackupJobs reads the jobs themselves, because Proxmox's own list of
// uncovered guests counts a disabled job as cover.
func getBackupJobs(ctx context.Context, q request, _ []proxmox.BackupJob) ([]proxmox.BackupJob, error) {
	var jobs []proxmox.BackupJob
	err := getRows(ctx, q, "/cluster/backup", func(row *map[string]loose.Text) error {
		settings := map[string]string{}
		for key, value := range *row {
			settings[key] = string(value)
		}
		jobs = append(jobs, proxmox.NewBackupJob(settings))
		return nil
	})
	return jobs, err
}

func backupParts() table {
	return table{cluster: []declaration[proxmox.Facts]{backupPart()}}
}
