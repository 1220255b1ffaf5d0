package pvetest

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// BackupJob describes a vzdump job.
type BackupJob struct {
	Disabled, All              bool
	Cron                       bool // it is in vzdump.cron, not jobs.cfg, and has only VMIDs
	Host, Pool, VMIDs, Exclude string
	Schedule                   string // empty for 02:00
	Storage, Script            string
}

// BackupFile describes a backup in a folder.
type BackupFile struct {
	Host    string // empty on a shared storage
	Storage string
	VMID    int
	Time    int64
}

func (v view) backupFiles(host, storage string) []object {
	rows := []object{}
	for _, f := range v.Backups.Files {
		if f.Storage == storage && (f.Host == "" || f.Host == host) {
			rows = append(rows, object{"ctime": f.Time, "mark": "keep", "type": v.Guest(f.VMID).kind(), "vmid": f.VMID})
		}
	}
	return rows
}

func (j BackupJob) settings() object {
	settings := object{"enabled": digit(!j.Disabled), "schedule": cmp.Or(j.Schedule, "02:00")}
	for key, value := range map[string]string{
		"node": j.Host, "pool": j.Pool, "vmid": j.VMIDs, "exclude": j.Exclude, "storage": j.Storage, "script": j.Script,
	} {
		if value != "" {
			settings[key] = value
		}
	}
	if j.All {
		settings["all"] = 1
	}
	return settings
}

// notBackedUp counts a disabled job as cover, as Proxmox does.
func (v view) notBackedUp() []object {
	rows := []object{}
	for i := range v.Guests {
		g := &v.Guests[i]
		listed := func(list string) bool { return slices.Contains(strings.Split(list, ","), strconv.Itoa(g.VMID)) }
		if !slices.ContainsFunc(v.BackupJobs, func(j BackupJob) bool {
			return (j.Host == "" || j.Host == g.Host) && (j.Pool != "" && j.Pool == g.Pool || listed(j.VMIDs) || j.All && !listed(j.Exclude))
		}) {
			rows = append(rows, object{"vmid": g.VMID, "type": g.kind(), "name": g.Name})
		}
	}
	return rows
}

func (v view) answerBackups(path string, query url.Values) (any, *refusal, bool) {
	if rest, ok := strings.CutPrefix(path, "/nodes/"); ok {
		data, found := v.answerTasks(strings.Split(rest, "/"), query)
		return data, nil, found
	}
	rows := []object{}
	switch path {
	case "/cluster/backup":
		for i, job := range v.BackupJobs {
			settings := job.settings()
			settings["id"] = "backup-" + strconv.Itoa(i)
			if job.Cron {
				settings["enabled"] = perl(!job.Disabled)
			}
			rows = append(rows, settings)
		}
	case "/cluster/backup-info/not-backed-up":
		rows = v.notBackedUp()
	default:
		return nil, nil, false
	}
	return rows, nil, true
}

func (c *Cluster) writeBackups(f files) {
	for i, job := range c.BackupJobs {
		if job.Cron {
			f.printf("vzdump.cron", "0 2 * * *           root %svzdump %s --quiet 1\n", strings.Repeat("#", digit(job.Disabled)), strings.ReplaceAll(job.VMIDs, ",", " "))
			continue
		}
		f.printf("jobs.cfg", "\nvzdump: backup-%d\n", i)
		f.settings("jobs.cfg", "\t%s %v\n", job.settings())
	}
}
