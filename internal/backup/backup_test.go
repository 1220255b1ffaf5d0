package backup_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

const hour, day = 3600, 24 * 3600

// backupLab has one job for all guests, at 02:00 UTC. Host pve1 has 101, 111 and 200, and pve2 has 102, 112 and the container 201.
func backupLab() *pvetest.Cluster {
	c := pvetest.Small()
	c.BackupJobs, c.Guest(200).Lock = []pvetest.BackupJob{{All: true, Storage: "nas"}}, ""
	return c
}

func addTasks(c *pvetest.Cluster, tasks ...pvetest.Task) {
	c.Backups.Tasks = append(c.Backups.Tasks, tasks...)
}

// dailyAt makes the job run each day at the minute of the given time, which it returns.
func dailyAt(c *pvetest.Cluster, ago time.Duration) int64 {
	at := time.Now().Add(-ago).Truncate(time.Minute).UTC()
	c.BackupJobs[0].Schedule = at.Format("15:04")
	return at.Unix()
}

// consoles fills a host's task list, so that Proxmox would have dropped what is older.
func consoles(c *pvetest.Cluster, host string, from int64) {
	for i := range int64(700) {
		addTasks(c, pvetest.Task{Host: host, Type: "vncproxy", Start: from + i})
	}
}

// backups writes what a guest's series should be. An empty value is not looked at.
func backups(vmid int, lastRun, overdue string, lastGood, due int64) string {
	var lines strings.Builder
	for name, value := range map[string]string{
		"last_run_success": lastRun, "overdue": overdue,
		"last_success_timestamp_seconds": timestamp(lastGood), "due_timestamp_seconds": timestamp(due),
	} {
		if value != "" {
			fmt.Fprintf(&lines, "guest_backup_%s{vmid=\"%d\"} %s\n", name, vmid, value)
		}
	}
	return lines.String()
}

const absent, unchecked = -1, 0

func timestamp(t int64) string {
	switch t {
	case absent:
		return "absent"
	case unchecked:
		return ""
	}
	return fmt.Sprint(t)
}

func TestBackupResults(t *testing.T) {
	onPVE1 := []int{101, 111, 200}
	for name, describe := range map[string]func(c *pvetest.Cluster) string{
		"a good week": func(c *pvetest.Cluster) string {
			c.Backups.Zone = "Asia/Kolkata" // the logs have local times
			c.BackupJobs[0].Schedule = "07:30"
			last := c.Nightly(6, 0)
			return backups(101, "1", "0", last+2, last+day) + backups(200, "1", "0", last+2+2*pvetest.GuestTime, last+day) + `
				host_backup_tasks_running{pve_host="pve1"} 0
				guest_backup_*{vmid="900"} absent`
		},
		"one guest has failed for a week": func(c *pvetest.Cluster) string {
			c.Nightly(8, 7)
			last := c.Nightly(6, 0, 111)
			return backups(111, "0", "1", last-7*day+2+pvetest.GuestTime, last-6*day) + backups(200, "1", "0", unchecked, last+day)
		},
		"the job has stopped running": func(c *pvetest.Cluster) string {
			last := c.Nightly(5, 3)
			return backups(101, "1", "1", last-3*day+2, last-2*day)
		},
		"the job never ran": func(c *pvetest.Cluster) string {
			due := dailyAt(c, 5*time.Hour)
			addTasks(c, pvetest.Task{Host: "pve1", Type: "aptupdate", Start: due - day - hour})
			return backups(101, "absent", "1", absent, due-day)
		},
		"a weekly job is not late after six days": func(c *pvetest.Cluster) string {
			last := c.Nightly(5, 5)
			c.BackupJobs[0].Schedule = time.Unix(last-5*day, 0).UTC().Format("Mon 15:04")
			return backups(101, "1", "0", last-5*day+2, last+2*day)
		},
		"the sooner of two jobs counts": func(c *pvetest.Cluster) string {
			last := c.Nightly(3, 3)
			c.BackupJobs = append(c.BackupJobs, pvetest.BackupJob{VMIDs: "101", Schedule: "13:00"})
			return backups(101, "1", "1", unchecked, last-3*day+11*hour) + backups(111, "1", "1", unchecked, last-2*day)
		},
		"a short history is not never": func(c *pvetest.Cluster) string {
			due := dailyAt(c, 5*time.Hour)
			consoles(c, "pve1", due+hour)
			return backups(101, "absent", "0", absent, due+day)
		},
		"a short history on another host matters only for a guest that may have been there": func(c *pvetest.Cluster) string {
			due := dailyAt(c, 5*time.Hour)
			c.Guest(111).State = "stopped"
			addTasks(c, pvetest.Task{Host: "pve1", Start: due - day, Guests: onPVE1})
			consoles(c, "pve2", due+hour)
			return backups(101, "1", "1", due-day, due) + backups(111, "1", "absent", unchecked, absent)
		},
		"half an hour late": func(c *pvetest.Cluster) string {
			due := dailyAt(c, 30*time.Minute)
			addTasks(c, pvetest.Task{Host: "pve1", Start: due - day, Guests: onPVE1})
			return backups(101, "1", "0", due-day, due)
		},
		"a running job is not overdue, and one that began hours late excuses nothing": func(c *pvetest.Cluster) string {
			due := dailyAt(c, 5*time.Hour)
			addTasks(c,
				pvetest.Task{Host: "pve1", Start: due - day, Guests: onPVE1}, pvetest.Task{Host: "pve1", Start: due, Guests: onPVE1, Running: true},
				pvetest.Task{Host: "pve2", Start: due - day, Guests: []int{102}}, pvetest.Task{Host: "pve2", Start: due + 4*hour, Guests: []int{112}, Running: true})
			return backups(101, "1", "0", due-day, due) + backups(102, "1", "1", due-day, due) + `host_backup_tasks_running{pve_host="pve1"} 1`
		},
		"a queue of tasks is not overdue": func(c *pvetest.Cluster) string {
			due := dailyAt(c, 2*time.Hour)
			addTasks(c, pvetest.Task{Host: "pve1", Start: due - day, Guests: []int{101}}, pvetest.Task{Host: "pve1", Start: due + 2*hour, Guests: []int{111}, Running: true})
			for start := due; start < due+2*hour-120; start += 120 {
				addTasks(c, pvetest.Task{Host: "pve1", Start: start, Guests: []int{200}})
			}
			return backups(101, "1", "0", due-day, due)
		},
		"a task that hangs for over a day": func(c *pvetest.Cluster) string {
			due := dailyAt(c, 25*time.Hour)
			addTasks(c, pvetest.Task{Host: "pve1", Start: due - day, Guests: onPVE1}, pvetest.Task{Host: "pve1", Start: due, Guests: onPVE1, Running: true})
			return backups(101, "1", "1", due-day, due)
		},
		"a task dies halfway": func(c *pvetest.Cluster) string {
			last := c.Nightly(2, 1)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last, Guests: []int{101, 111}, Error: "unexpected status", Reached: 1})
			return backups(101, "1", "", last, unchecked) + backups(111, "0", "", unchecked, last) + backups(200, "1", "", unchecked, unchecked)
		},
		"a job fails before it names a guest": func(c *pvetest.Cluster) string {
			c.BackupJobs = []pvetest.BackupJob{{VMIDs: "101,111,102", Storage: "nas"}, {VMIDs: "200,201", Storage: "nas", Schedule: "sun 12:00"}}
			last := c.Nightly(2, 1)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last + 3, Early: true, Error: "could not activate storage 'nas': storage 'nas' is not online"})
			return backups(101, "0", "", unchecked, last) + backups(111, "0", "", unchecked, last) +
				backups(200, "1", "", unchecked, unchecked) + backups(102, "1", "", unchecked, unchecked)
		},
		"a job that was started by hand fails on its storage": func(c *pvetest.Cluster) string {
			c.BackupJobs = []pvetest.BackupJob{{VMIDs: "101,111", Storage: "nas"}, {VMIDs: "200,201"}}
			last := c.Nightly(2, 2)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last - 5*hour, Early: true, Error: "could not activate storage 'nas': storage 'nas' is not online"})
			return backups(101, "0", "", unchecked, unchecked) + backups(200, "1", "", unchecked, unchecked)
		},
		"a good backup clears a job's failure": func(c *pvetest.Cluster) string {
			last := c.Nightly(0, 0)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last - day, Early: true, Error: "got unexpected control message:"})
			return backups(101, "1", "0", last+2, last+day)
		},
		"the history follows a guest": func(c *pvetest.Cluster) string {
			last := c.Nightly(3, 0)
			c.Guest(101).Host = "pve3"
			return backups(101, "1", "0", last+2, last+day)
		},
		"the history does not pass to a new guest": func(c *pvetest.Cluster) string {
			last := c.Nightly(5, 3, 111)
			c.Guest(101).Config = map[string]string{"meta": fmt.Sprint("creation-qemu=10.1.2,ctime=", last-day-hour)}
			addTasks(c, pvetest.Task{Host: "pve1", Type: "qmdestroy", Start: last - hour, Guests: []int{111}},
				pvetest.Task{Host: "pve1", Type: "qmdestroy", Start: last - hour, Guests: []int{200}, Error: "can't remove VM 200 - protection mode enabled"})
			c.Guest(111).Host = "pve2"
			return backups(101, "absent", "", absent, last-day) + backups(111, "absent", "", absent, last) + backups(200, "1", "1", unchecked, last-2*day)
		},
		"a deleted log is a gap": func(c *pvetest.Cluster) string {
			last := c.Nightly(5, 3)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last, Guests: onPVE1, NoLog: true})
			return backups(101, "absent", "absent", absent, absent) + withheld + backups(102, "1", "1", unchecked, unchecked)
		},
		"a log of several pages": func(c *pvetest.Cluster) string {
			last := c.Nightly(2, 1)
			addTasks(c, pvetest.Task{Host: "pve1", Start: last, Guests: onPVE1, Failed: []int{111}, Lines: 4000})
			return backups(111, "0", "", unchecked, last) + backups(200, "1", "0", last+2*pvetest.GuestTime, last+day)
		},
		"a log over the limit costs only the guests beyond it": func(c *pvetest.Cluster) string {
			last := c.Nightly(0, 0)
			c.Backups.Tasks[0].Lines = 51_000
			return backups(101, "1", "0", last+2, last+day) + backups(200, "absent", "0", absent, last+day) + backups(102, "1", "0", last+2, last+day) + `
				source_up{part="backup_history"} 1
				source_errors_total{part="backup_history",reason="skipped"} 1`
		},
		"an old failure by hand, of a guest in no job": func(c *pvetest.Cluster) string {
			c.BackupJobs = nil
			now := time.Now().Unix()
			addTasks(c, pvetest.Task{Host: "pve1", Start: now - 2*day, Guests: []int{101}, Failed: []int{101}}, pvetest.Task{Host: "pve1", Start: now - hour, Guests: []int{111}, Failed: []int{111}})
			return backups(101, "absent", "absent", absent, absent) + backups(111, "0", "absent", absent, absent)
		},
		"a schedule that cannot be read": func(c *pvetest.Cluster) string {
			c.Nightly(3, 3)
			c.BackupJobs[0].Schedule = "fortnightly"
			return backups(101, "1", "absent", unchecked, absent) + `guest_backup_scheduled{vmid="101"} 1`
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

func TestBackupCover(t *testing.T) {
	c := backupLab()
	c.Storages = append(c.Storages,
		pvetest.Storage{Name: "off", Kind: "pbs", Content: "backup", Disabled: true}, pvetest.Storage{Name: "usb", Kind: "dir", Content: "backup", Hosts: []string{"pve1"}})
	c.BackupJobs = []pvetest.BackupJob{
		{VMIDs: "101,102", Storage: "usb"},
		{VMIDs: "103,111", Storage: "off"},
		{VMIDs: "111", Storage: "nas"},
		{VMIDs: "112", Storage: "gone"},
		{VMIDs: "113", Storage: "local"},
		{VMIDs: "200", Storage: "nas", Schedule: "2025-01-01 00:00"},
	}
	c.Guest(101).Tags, c.Guest(102).Tags, c.Guest(103).Tags = "ci;No-Backup", "no-backup-yet", "scratch"
	c.Guest(201).Config = map[string]string{"mp0": "nas:201/a.raw,mp=/a", "mp1": "nas:201/b.raw,mp=/b,backup=1", "mp2": "/srv,mp=/c"}
	files := &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: c.Files()}}}
	for _, source := range []*config.Config{files, stacktest.API(pvetest.NewServer(t, c), "pve1")} {
		stacktest.Start(t, source).Scrape(t).Want(t, `
			guest_backup_scheduled{vmid="101"} 1
			guest_backup_scheduled{vmid="102"} 0
			guest_backup_scheduled{vmid="103"} 0
			guest_backup_scheduled{vmid="111"} 1
			guest_backup_scheduled{vmid="112"} 0
			guest_backup_scheduled{vmid="113"} 0
			guest_backup_scheduled{vmid="200"} 0
			guest_backup_expected{vmid="101"} 0
			guest_backup_expected{vmid="102"} 1
			guest_backup_excluded_disks{vmid="201"} 2`)
	}
	own := &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: files.Proxmox[0].FS, NoBackupTag: "scratch"}}}
	stacktest.Start(t, own).Scrape(t).Want(t, `
		guest_backup_expected{vmid="101"} 1
		guest_backup_expected{vmid="103"} 0
		source_part_skipped{part="backup_history",reason="unsupported"} 1`)
}

func logCalls(server *pvetest.Server) (n int) {
	for _, path := range server.Calls() {
		if strings.HasSuffix(path, "/log") {
			n++
		}
	}
	return n
}

func TestBackupHistoryOverTime(t *testing.T) {
	t.Parallel()
	c := backupLab()
	last := c.Nightly(69, 69)
	c.Nightly(68, 1, 101)
	server := pvetest.NewServer(t, c)
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	step := func(change func(*pvetest.Cluster), want string) {
		t.Helper()
		server.Update(func(s *pvetest.State) { change(s.Cluster) })
		e.Scrape(t)
		e.Advance(2 * time.Minute)
		e.Await(t, want)
	}

	// The first lookup leaves the oldest logs to the next.
	e.Scrape(t).Want(t, backups(101, "0", "1", absent, last-64*day))
	step(func(*pvetest.Cluster) {}, backups(101, "0", "1", last-69*day+2, last-68*day))
	step(func(c *pvetest.Cluster) { c.Nightly(0, 0) }, backups(101, "1", "0", last+2, last+day)+backups(102, "1", "", last+2, unchecked)+backups(103, "1", "", last+2, unchecked))
	if got, want := logCalls(server), 3*70; got != want {
		t.Errorf("%d tasks took %d calls for logs", want, got)
	}

	// What Proxmox drops is remembered, and so is what a dead host did.
	step(func(c *pvetest.Cluster) {
		c.Backups.Tasks = c.Backups.Tasks[len(c.Backups.Tasks)-3:]
		c.Host("pve2").Offline, c.Guest(102).Host = true, "pve3"
		c.Guests = append(c.Guests, pvetest.Guest{VMID: 300, Name: "clone", Host: "pve1"})
	}, backups(102, "1", "0", last+2, last+day)+backups(112, "absent", "absent", absent, absent)+backups(300, "absent", "0", absent, unchecked))

	// More tasks than Proxmox keeps have passed since the last list.
	step(func(c *pvetest.Cluster) {
		c.Backups.Tasks = c.Backups.Tasks[1:]
		consoles(c, "pve1", time.Now().Unix()-30)
	}, backups(101, "absent", "0", absent, unchecked)+backups(103, "1", "0", last+2, last+day))
}

func TestTaskFaultsStaySmall(t *testing.T) {
	t.Parallel()
	c := backupLab()
	last := c.Nightly(0, 0)
	server := pvetest.NewServer(t, c)
	refuse := func(code int, prefix string) {
		server.Update(func(s *pvetest.State) {
			s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
				refused := strings.HasPrefix(r.URL.Path, "/api2/json/nodes/"+prefix)
				if refused {
					pvetest.Refuse(w, code, "refused")
				}
				return refused
			}
		})
	}
	refuse(500, "pve2/tasks/UPID")
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	e.Scrape(t).Want(t, backups(102, "absent", "0", absent, last+day)+backups(101, "1", "0", last+2, last+day)+`source_up{part="backup_history"} 1`)

	// A history that has stopped coming says nothing of today.
	refuse(500, "pve3/tasks")
	e.Advance(11 * time.Minute)
	e.Await(t, backups(103, "absent", "absent", absent, absent)+backups(101, "1", "0", last+2, last+day)+`host_backup_tasks_running{pve_host="pve3"} absent`)

	// Without Sys.Audit on a host, its task list is empty rather than refused.
	refuse(403, "pve1/time")
	stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t).Want(t, backups(101, "absent", "absent", absent, absent)+`
		source_part_skipped{part="backup_history",reason="permission"} 1
		scrape_collector_success{collector="backup"} 1`)
}

// The expected results are those of the last task of each guest in the replies, and the times those of the backups' files.
func TestRealBackupTasks(t *testing.T) {
	var replies map[string]json.RawMessage
	data, err := os.ReadFile(filepath.Join(seriestest.Samples(t, "proxmox/replies"), "backups", "api.json"))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &replies); err != nil {
		t.Fatal(err)
	}
	byPath := map[string]json.RawMessage{"/cluster/backup": replies["/cluster/backup"]}
	for request, body := range replies {
		if path, query, _ := strings.Cut(request, "?"); strings.HasSuffix(path, "/log") || strings.HasPrefix(query, "typefilter=vzdump&source=all") {
			byPath[path] = body
		}
	}
	c := backupLab()
	c.Backups.Zone, c.Storages[1].Name = "Europe/Berlin", "backups"
	c.Guests = []pvetest.Guest{
		{VMID: 101, Host: "pve1"},
		{VMID: 102, Host: "pve2"},
		{VMID: 103, Host: "pve1"},
		{VMID: 201, Host: "pve1", Kind: "lxc"},
		{VMID: 202, Host: "pve1", Kind: "lxc"},
		{VMID: 204, Host: "pve2", Kind: "lxc"},
	}
	server := pvetest.NewServer(t, c)
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			body, captured := byPath[strings.TrimPrefix(r.URL.Path, "/api2/json")]
			if captured {
				_, _ = w.Write(body)
			}
			return captured
		}
	})
	// Friday 17:40 in Berlin. The first run after it is on Saturday at 04:30 for pve2's guests, and on Monday at 02:30 for pve1's.
	const monday, saturday = 1798421400, 1798255800
	stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t).Want(t,
		backups(101, "1", "", 1798216836, monday)+backups(102, "1", "", 1798216874, saturday)+
			backups(201, "0", "", 1798216851, monday)+backups(202, "0", "", 1798216848, monday)+backups(204, "1", "", 1798216870, saturday)+
			backups(103, "", "", absent, absent)+`
			guest_backup_scheduled{vmid="103"} 0
			host_backup_tasks_running{pve_host="pve1"} 2
			source_errors_total{part="backup",reason="skipped"} 0`)
}
