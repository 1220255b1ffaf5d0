package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/backup"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// storedBackupChecks look at what the storages hold. reads are the parts that tell the jobs and their results.
func storedBackupChecks(reads []string) []Check {
	reads = append(slices.Clone(reads), proxmox.PartBackupFiles)
	return []Check{
		{
			ID: "backup_missing", Severity: Warning, Collector: "backup", Reads: reads, Run: eachPlace(backupMissing),
			Doc: "a task said that a backup worked, and neither that backup nor a newer one is in the storage",
		},
		{
			ID: "backup_verification_failed", Severity: Warning, Collector: "backup", Reads: reads, Run: eachPlace(backupVerificationFailed),
			Doc: "a guest's newest backup in a storage has failed its verification",
		},
		{
			ID: "backup_on_own_host", Severity: Warning, Collector: "backup", Reads: reads, Run: backupsOnOwnHost,
			Doc: "a guest's only backups are on its own host, in a local storage or on a backup server that runs there",
		},
		{
			ID: "backup_namespace_shared", Severity: Warning, Collector: "backup", Reads: reads, Run: namespacesShared,
			Doc: "the jobs of two clusters write to one namespace of a backup server",
		},
	}
}

// eachPlace looks at each storage of each guest that needs a backup.
func eachPlace(look func(*run, guest, *backup.Place)) func(*run) {
	return func(r *run) {
		for _, g := range r.Backups.Guests {
			if !g.BackupExpected {
				continue
			}
			for i := range g.Places {
				look(r, guest{g.Guest, g.Source}, &g.Places[i])
			}
		}
	}
}

// backUpAgain gives a command that prunes nothing, whatever the storage's retention.
func (g guest) backUpAgain(storage string) prose.Text {
	return say("run `vzdump %d --storage %s --prune-backups keep-all=1` on %s", g.VMID, storage, peer(g.source, g.Host))
}

func usableBackups(p *backup.Place) string {
	if !p.Usable.Known() {
		return "No usable backup of it is left there."
	}
	return "That leaves " + words.Plural(p.Count-p.Failures, "older backup") + " there."
}

func backupMissing(r *run, g guest, p *backup.Place) {
	if p.Missing != maybe.Yes {
		return
	}
	r.add(g.subjectWith(p.Storage),
		say("%s was backed up to %s on %s, and that backup is gone. %s",
			r.guestOnHost(g), p.Storage, g.hostTime(p.Tasks.LastGood.Start), usableBackups(p)),
		say("Find out whether it was pruned or deleted, or whether the storage now points elsewhere. Then %s.", g.backUpAgain(p.Storage)))
}

func backupVerificationFailed(r *run, g guest, p *backup.Place) {
	if !p.NewestFailed {
		return
	}
	r.add(g.subjectWith(p.Storage),
		say("%s has a damaged backup: its newest in %s failed its verification. %s", r.guestOnHost(g), p.Storage, usableBackups(p)),
		say("Check the disks of the backup server, and %s.", g.backUpAgain(p.Storage)))
}

func backupsOnOwnHost(r *run) {
	for _, b := range r.Backups.Guests {
		if !b.OnOwnHostOnly || !b.BackupExpected {
			continue
		}
		g := guest{b.Guest, b.Source}
		here := slices.DeleteFunc(slices.Clone(b.Places), func(p backup.Place) bool { return !p.OnOwnHost })
		storages := list(here, func(p backup.Place) prose.Text { return prose.Plain(p.Storage) })
		r.add(g.subject(), say("%s has backups only on that host, in %s, so they would be lost with it.", r.guestOnHost(g), storages),
			say("Add a job to a storage on another machine, or sync the backups to one. If a directory is a network mount, mark it as shared."))
	}
}

func namespacesShared(r *run) {
	for i := range r.Backups.Storages {
		s := &r.Backups.Storages[i]
		if !s.SharesNamespace() {
			continue
		}
		namespace := "the root namespace"
		if s.Namespace != "" {
			namespace = "namespace " + s.Namespace
		}
		others := list(s.OtherWriters, func(other *backup.Storage) prose.Text { return clusterName(other.Source) })
		r.add(Subject{PVECluster: s.Source.Name, Storage: s.Name},
			say("Storage %s of %s writes to %s of datastore %s, and so does %s. Guests with the same VMID block or prune each other's backups.",
				s.Name, clusterName(s.Source), namespace, s.Datastore, others),
			say("Give each cluster a namespace of its own on the backup server, and a storage that names it."))
	}
}
