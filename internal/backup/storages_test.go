package backup_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// withOffsite adds a second nightly job for all guests, to another storage.
func withOffsite(c *pvetest.Cluster) {
	c.Storages = append(c.Storages, pvetest.Storage{Name: "offsite", Kind: "pbs", Content: "backup", Shared: true, Total: 1 << 40})
	c.BackupJobs = append(c.BackupJobs, pvetest.BackupJob{All: true, Storage: "offsite"})
}

// on writes what the series of guest 101 should be for one storage.
func on(storage, lastRun, overdue string) string {
	return fmt.Sprintf(`
		guest_backup_storage_last_run_success{vmid="101",storage=%[1]q} %[2]s
		guest_backup_storage_overdue{vmid="101",storage=%[1]q} %[3]s
`, storage, lastRun, overdue)
}

const (
	withheld    = "guest_backup_history_incomplete{vmid=\"101\"} 1\n"
	notWithheld = "guest_backup_history_incomplete absent\n"
)

// otherRuns adds good runs of a job that does not take guest 101, after a time.
func otherRuns(c *pvetest.Cluster, after, count int64) {
	for i := range count {
		addTasks(c, pvetest.Task{Host: "pve1", Start: after + 10 + i, Guests: []int{111, 200}})
	}
}

func TestEachStorageIsJudged(t *testing.T) {
	for name, describe := range map[string]func(c *pvetest.Cluster) string{
		"a good job does not hide one that has failed for a week": func(c *pvetest.Cluster) string {
			withOffsite(c)
			c.NightlyTo("offsite", 7, 7)
			c.NightlyTo("offsite", 6, 0, 101)
			for i := range c.Backups.Tasks {
				c.Backups.Tasks[i].Start-- // so the good job ends last
			}
			last := c.Nightly(7, 0)
			return on("nas", "1", "0") + on("offsite", "0", "1") + backups(101, "0", "1", last+2, last-6*day) + notWithheld +
				fmt.Sprintf(`guest_backup_storage_last_success_timestamp_seconds{vmid="101",storage="offsite"} %d`, last-7*day+1)
		},
		"nor one that has stopped running": func(c *pvetest.Cluster) string {
			withOffsite(c)
			c.Nightly(3, 0)
			for night := range int64(2) {
				addTasks(c, pvetest.Task{Host: "pve1", Start: c.Backups.Tasks[0].Start - night*day + 1, Storage: "offsite", Guests: []int{101}})
			}
			return on("nas", "1", "0") + on("offsite", "1", "1") + backups(101, "1", "1", unchecked, unchecked)
		},
		"nor one whose storage is disabled": func(c *pvetest.Cluster) string {
			withOffsite(c)
			c.Storages[len(c.Storages)-1].Disabled = true
			last := c.Nightly(0, 0)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last, Early: true, Error: "could not get storage information for 'offsite': disabled"})
			return on("nas", "1", "0") + on("offsite", "0", "0") + backups(101, "0", "", unchecked, unchecked)
		},
		"a backup by hand to another storage clears nothing": func(c *pvetest.Cluster) string {
			last := c.Nightly(3, 1, 101)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last, Storage: "local", Guests: []int{101}})
			return on("nas", "0", "1") + on("local", "absent", "absent") + backups(101, "0", "1", last, unchecked)
		},
		"a backup by hand to the job's storage does": func(c *pvetest.Cluster) string {
			last := c.Nightly(3, 1, 101)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last, Storage: "nas", Guests: []int{101}})
			return on("nas", "1", "0") + notWithheld
		},
		"without its log, it may have been either": func(c *pvetest.Cluster) string {
			last := c.Nightly(3, 1, 101)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last, Guests: []int{101}, NoLog: true})
			return on("nas", "absent", "absent") + backups(101, "absent", "absent", last, absent) + withheld
		},
		"twenty runs of another job hide no failure": func(c *pvetest.Cluster) string {
			otherRuns(c, c.Nightly(7, 1, 101), 20)
			return on("nas", "0", "1") + notWithheld
		},
		"more runs than one lookup reads give no answer yet": func(c *pvetest.Cluster) string {
			otherRuns(c, c.Nightly(7, 1, 101), 70)
			return on("nas", "absent", "absent") + backups(101, "absent", "absent", absent, absent) + withheld
		},
		"a later log that is deleted gives none either": func(c *pvetest.Cluster) string {
			last := c.Nightly(7, 1, 101)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last, Guests: []int{111, 200}, NoLog: true})
			return on("nas", "absent", "absent") + withheld
		},
		"a hook that enables its storage is cover": func(c *pvetest.Cluster) string {
			c.Storages[1].Disabled = true
			c.BackupJobs[0].Script = "/usr/local/bin/wake-nas"
			last := c.Nightly(2, 0)
			return backups(101, "1", "0", last+2, last+day) + `guest_backup_scheduled{vmid="101"} 1`
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := backupLab()
			want := describe(c)
			stacktest.Start(t, stacktest.API(pvetest.NewServer(t, c), "pve1")).Scrape(t).Want(t, want)
		})
	}
}

func TestNewJobIsNotOverdueBeforeItsFirstRun(t *testing.T) {
	t.Parallel()
	c := backupLab()
	c.Nightly(3, 0)
	server := pvetest.NewServer(t, c)
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	e.Scrape(t).Want(t, on("offsite", "absent", "absent"))
	server.Update(func(s *pvetest.State) { withOffsite(s.Cluster) })
	e.Advance(time.Minute)
	e.Await(t, on("offsite", "absent", "0")+backups(101, "1", "0", unchecked, unchecked)+notWithheld)
}
