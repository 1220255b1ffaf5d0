package check

import (
	"fmt"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// fullWithin is how soon a datastore's forecast must see it full. The alert has the same threshold.
const fullWithin = 14 * 24 * time.Hour

func pbsChecks() []Check {
	return []Check{
		{
			ID: "pbs_datastore_offline", Severity: Warning, Collector: "pbs", Run: eachDatastore(datastoreOffline),
			Doc: "a datastore of a backup server cannot be read, and is not removable",
		},
		{
			ID: "pbs_datastore_filling", Severity: Warning, Collector: "pbs", Run: eachDatastore(datastoreFilling),
			Doc: fmt.Sprintf("a datastore is %v%% full, or the server expects it to be full within %v days; critical from %v%%",
				100*storageWarning, fullWithin.Hours()/24, 100*storageCritical),
		},
		{
			ID: "pbs_job_failed", Severity: Warning, Collector: "pbs", Reads: []string{pbs.PartJobs}, Run: eachServerJob(serverJobFailed),
			Doc: "the last run of a garbage collection, or of a verify, prune, sync or tape job, failed",
		},
		{
			ID: "pbs_job_overdue", Severity: Warning, Collector: "pbs", Reads: []string{pbs.PartJobs}, Run: eachServerJob(serverJobOverdue),
			Doc: fmt.Sprintf("a backup server's job is %v h late, or %v h while it still runs, and its last run did not fail",
				pbs.Grace.Hours(), pbs.MaxWait.Hours()),
		},
		{
			ID: "pbs_token_limited", Severity: Warning, Collector: "pbs", Run: eachServer(tokenLimited),
			Doc: "a backup server's token lacks a role, so the server silently hides things; an info if only tape jobs are hidden",
		},
	}
}

// eachServer looks at each backup server that is up.
func eachServer(look func(*run, *pbs.Snapshot)) func(*run) {
	return func(r *run) {
		for _, source := range r.PBS {
			if source.Server != nil {
				look(r, source)
			}
		}
	}
}

func serverName(source *pbs.Snapshot) prose.Text {
	return prose.Name(source.Name, Subject{PBSServer: source.Name})
}

func serverTime(seconds float64) string {
	return time.Unix(int64(seconds), 0).UTC().Format(minuteFormat)
}

// datastore is a datastore that a check looks at.
type datastore struct {
	*pbs.Datastore
	subject Subject
	name    prose.Text
}

func eachDatastore(look func(*run, datastore)) func(*run) {
	return eachServer(func(r *run, source *pbs.Snapshot) {
		for i := range source.Server.Datastores {
			d := &source.Server.Datastores[i]
			look(r, datastore{d, Subject{PBSServer: source.Name, Datastore: d.Name}, say("Datastore %s on %s", d.Name, serverName(source))})
		}
	})
}

func datastoreOffline(r *run, d datastore) {
	if d.Active != maybe.No || d.Removable {
		return
	}
	fix := say("Check its disks and its mount on the backup server. `proxmox-backup-manager datastore show %s` gives its path.", d.Name)
	if d.Maintenance != "" {
		fix = say("When the work is done, run this on the backup server: "+
			"`proxmox-backup-manager datastore update %s --delete maintenance-mode`", d.Name)
	}
	r.add(d.subject, say("%s can neither take nor give backups: %s", d.name, words.FullStop(d.Fault)), fix)
}

func datastoreFilling(r *run, d datastore) {
	used := d.UsedRatio()
	soon := d.FullAt.Known() && d.FullAt.Value() < float64(r.Time.Add(fullWithin).Unix())
	if used.Value() < storageWarning && !soon {
		return
	}
	severity, forecast := Warning, ""
	if used.Value() >= storageCritical {
		severity = Critical
	}
	if soon {
		forecast = " The server expects it to be full on " + serverTime(d.FullAt.Value()) + "."
	}
	r.addAs(severity, d.subject, say("%s is %s full.%s", d.name, words.Percent(used), forecast),
		say("Grow it, or keep fewer backups. Only a garbage collection frees the space of pruned backups, and not on the same day."))
}

// serverJob is a job that a check looks at.
type serverJob struct {
	*pbs.Job
	subject Subject
	name    prose.Text
}

// eachServerJob passes over the jobs of a datastore that is away, which has its own finding.
func eachServerJob(look func(*run, serverJob)) func(*run) {
	return eachServer(func(r *run, source *pbs.Snapshot) {
		for i := range source.Server.Jobs {
			j := &source.Server.Jobs[i]
			if d := source.Server.Datastore(j.Datastore); d != nil && d.Active == maybe.No {
				continue
			}
			name := "The " + j.Type + " job " + j.ID
			if j.Type == pbs.GC {
				name = "The garbage collection"
			}
			subject := Subject{PBSServer: source.Name, Datastore: j.Datastore, JobID: j.ID}
			look(r, serverJob{j, subject, say("%s of datastore %s on %s", name, j.Datastore, serverName(source))})
		}
	})
}

func serverJobFailed(r *run, j serverJob) {
	if j.Failed() {
		r.add(j.subject, say("%s failed its last run: %s", j.name, words.FullStop(j.Last.Failure)),
			say("Read the log of its task, which `proxmox-backup-manager task list --all` lists on the backup server."))
	}
}

func serverJobOverdue(r *run, j serverJob) {
	if j.Overdue != maybe.Yes || j.Failed() {
		return
	}
	fix := say("On the backup server, run `systemctl status proxmox-backup-proxy`. That service starts the jobs.")
	if j.MayRun {
		fix = say("See whether a run hangs or has failed: `proxmox-backup-manager task list --all`")
	}
	r.add(j.subject, say("%s missed the run that was due on %s.", j.name, serverTime(j.Due.Value())), fix)
}

func tokenLimited(r *run, source *pbs.Snapshot) {
	for _, grant := range source.Server.Missing {
		severity := Warning
		if grant.Privilege == pbs.TapeAudit {
			severity = Info // few servers have a tape drive
		}
		r.addAs(severity, Subject{PBSServer: source.Name},
			say("Token %s lacks %s on %s, so backup server %s hides %s there, with no error.",
				grant.Token, grant.Privilege, grant.Path, serverName(source), grant.Hides),
			say("On the backup server, run: %s", prose.Text{{Text: grant.Command, Command: true}}))
	}
}
