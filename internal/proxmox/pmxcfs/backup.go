package pmxcfs

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// readBackupJobs reads jobs.cfg, and the older jobs of vzdump.cron.
func (r *reader) readBackupJobs(facts *proxmox.Facts) error {
	sections, _, err := r.readSections(proxmox.PartBackup, "jobs.cfg")
	if err != nil {
		return err
	}
	cron, _, err := r.readOptional("vzdump.cron")
	if err != nil {
		return err
	}
	facts.BackupJobs, facts.BackupsKnown = parseCronJobs(cron), true
	for _, s := range sections {
		if s.kind == "vzdump" {
			facts.BackupJobs = append(facts.BackupJobs, proxmox.NewBackupJob(s.settings))
		}
	}
	return nil
}

// parseCronJobs reads lines like "0 2 * * 6 root vzdump 100 101 --mode snapshot".
// Proxmox disables such a job by writing "#vzdump".
func parseCronJobs(text string) []proxmox.BackupJob {
	var jobs []proxmox.BackupJob
	for _, line := range lines(text) {
		words := strings.Fields(line)
		command := slices.Index(words, "vzdump")
		if command < 0 || slices.ContainsFunc(words[:command], func(w string) bool { return w[0] == '#' }) {
			continue
		}
		settings := map[string]string{}
		var vmids []string
		option := "" // the one that waits for its value
		for _, word := range words[command+1:] {
			word = strings.Trim(word, `'"`)
			switch name, value, inline := strings.Cut(strings.TrimLeft(word, "-"), "="); {
			case strings.HasPrefix(word, "-") && inline:
				settings[name], option = value, ""
			case strings.HasPrefix(word, "-"):
				settings[name], option = "1", name
			case option != "":
				settings[option], option = word, ""
			case len(settings) == 0:
				vmids = append(vmids, word)
			}
		}
		if len(vmids) > 0 {
			settings["vmid"] = strings.Join(vmids, ",")
		}
		jobs = append(jobs, proxmox.NewBackupJob(settings))
	}
	return jobs
}
