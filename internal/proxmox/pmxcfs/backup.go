package pmxcfs

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// backupCache holds the jobs for as long as their files stay the same.
type backupCache struct {
	config, cron string
	jobs         *proxmox.BackupJobs
	skipped      bool
}

// readBackupJobs reads jobs.cfg, and the older jobs of vzdump.cron.
func (r *reader) readBackupJobs(facts *proxmox.Facts) error {
	const name = "jobs.cfg"
	config, _, err := r.readOptional(name)
	if err != nil {
		return err
	}
	cron, _, err := r.readOptional("vzdump.cron")
	if err != nil {
		return err
	}
	if r.backups.jobs == nil || r.backups.config != config || r.backups.cron != cron {
		r.backups = backupCache{config: config, cron: cron}
		r.backups.jobs = parseBackupJobs(config, cron, r.skipper(proxmox.PartBackup, name).noting(&r.backups.skipped))
	}
	r.showCached(proxmox.PartBackup, r.backups.skipped)
	facts.BackupJobs = r.backups.jobs
	return nil
}

func parseBackupJobs(config, cron string, skip skipFunc) *proxmox.BackupJobs {
	jobs, lineOf := parseCronJobs(cron), map[string]int{}
	for _, s := range parseSections(config, skip) {
		if s.kind == "vzdump" {
			s.settings["id"], lineOf[s.id] = s.id, s.line
			jobs = append(jobs, proxmox.NewBackupJob(s.settings))
		}
	}
	return proxmox.IndexBackupJobs(jobs, func(job string, err error) { skip(lineOf[job], job, err) })
}

// parseCronJobs reads lines like "0 2 * * 6 root vzdump 100 101 --mode snapshot".
// Proxmox disables such a job by writing "#vzdump".
func parseCronJobs(text string) []proxmox.BackupJob {
	var jobs []proxmox.BackupJob
	for _, line := range lines(text) {
		words := strings.Fields(line)
		command := slices.Index(words, "vzdump")
		if command >= 0 && !slices.ContainsFunc(words[:command], func(w string) bool { return w[0] == '#' }) {
			jobs = append(jobs, proxmox.ParseVZDump(words[command+1:]))
		}
	}
	return jobs
}
