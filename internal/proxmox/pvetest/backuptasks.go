package pvetest

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Backups describes what backups have run.
type Backups struct {
	Zone  string // of every host; empty for UTC
	Tasks []Task
	Files []BackupFile
	// StaleLocks leaves out the running task that a guest with the backup lock otherwise has.
	StaleLocks bool
}

// Task describes a task of a host. A backup of one guest takes it GuestTime.
type Task struct {
	Host    string
	Type    string // empty for vzdump
	Start   int64
	Storage string // empty for that of the first job
	Guests  []int  // that it has on its host
	Failed  []int  // those of them whose backup fails
	// Error ends the task after Reached of its guests, or with Early before it logs its command line.
	Error   string
	Reached int
	Early   bool
	Running bool
	Lines   int  // of progress, for each guest
	NoLog   bool // the file has been deleted
}

// GuestTime is in seconds.
const GuestTime = 60

// Nightly adds the tasks of a job that ran for all guests at 02:00 UTC, from so
// many nights before the last until so many. It returns when the last night's was due.
func (c *Cluster) Nightly(from, until int, failing ...int) int64 {
	return c.NightlyTo("", from, until, failing...)
}

// NightlyTo is Nightly for the job that writes to a storage.
func (c *Cluster) NightlyTo(storage string, from, until int, failing ...int) int64 {
	const day = 24 * 3600
	last := (c.now()-2*3600-int64(len(c.Guests)+1)*GuestTime)/day*day + 2*3600
	for night := from; night >= until; night-- {
		for _, h := range c.Hosts {
			task := Task{Host: h.Name, Start: last - int64(night)*day + 2, Storage: storage, Failed: failing}
			for i := range c.Guests {
				if c.Guests[i].Host == h.Name {
					task.Guests = append(task.Guests, c.Guests[i].VMID)
				}
			}
			c.Backups.Tasks = append(c.Backups.Tasks, task)
		}
	}
	return last
}

func (t *Task) kind() string { return cmp.Or(t.Type, "vzdump") }
func (t *Task) end() int64   { return t.Start + int64(len(t.reached()))*GuestTime + 1 }

func (t *Task) reached() []int {
	if t.Error != "" {
		return t.Guests[:t.Reached]
	}
	return t.Guests
}

func (t *Task) id() string {
	if len(t.Guests) != 1 {
		return ""
	}
	return strconv.Itoa(t.Guests[0])
}

func (t *Task) upid() string {
	return fmt.Sprintf("UPID:%s:%08X:%08X:%08X:%s:%s:root@pam:", t.Host, 1000+len(t.Guests), (t.Start-bootTime)&0xffffffff, t.Start, t.kind(), t.id())
}

func (t *Task) status() string {
	switch {
	case t.Running:
		return "RUNNING"
	case t.Error != "":
		return t.Error
	case slices.ContainsFunc(t.Guests, func(vmid int) bool { return slices.Contains(t.Failed, vmid) }):
		return "job errors"
	}
	return "OK"
}

func (v view) zone() *time.Location {
	zone, err := time.LoadLocation(v.Backups.Zone)
	if err != nil {
		panic(err)
	}
	return zone
}

// tasks lists the running first, and the others by their end, from the newest.
func (v view) tasks(host string, query url.Values) []object {
	tasks := slices.DeleteFunc(slices.Clone(v.Backups.Tasks), func(t Task) bool { return t.Host != host })
	for i := range v.Guests {
		if g := &v.Guests[i]; g.Host == host && g.Lock == "backup" && !v.Backups.StaleLocks {
			tasks = append(tasks, Task{Host: host, Start: v.now() - GuestTime, Guests: []int{g.VMID}, Running: true})
		}
	}
	slices.SortStableFunc(tasks, func(a, b Task) int {
		return cmp.Or(digit(b.Running)-digit(a.Running), cmp.Compare(b.end(), a.end()))
	})
	rows := []object{}
	for _, t := range tasks {
		if t.Start < int64(number(query, "since", 0)) || t.Running && query.Get("source") != "all" {
			continue
		}
		row := object{"upid": t.upid(), "node": host, "type": t.kind(), "id": t.id(), "user": "root@pam", "starttime": t.Start, "status": t.status()}
		if !t.Running {
			row["endtime"] = t.end()
		}
		rows = append(rows, row)
	}
	return rows[:min(len(rows), number(query, "limit", 50))]
}

func number(query url.Values, key string, fallback int) int {
	n, err := strconv.Atoi(query.Get(key))
	if err != nil {
		return fallback
	}
	return n
}

func (v view) taskLog(upid string, query url.Values) []object {
	lines := []string{"unable to open file - No such file or directory"}
	if i := slices.IndexFunc(v.Backups.Tasks, func(t Task) bool { return t.upid() == upid && !t.NoLog }); i >= 0 {
		lines = v.logLines(&v.Backups.Tasks[i])
	}
	rows, start := []object{}, number(query, "start", 0)
	for n := start; n < min(len(lines), start+number(query, "limit", 50)); n++ {
		rows = append(rows, object{"n": n + 1, "t": lines[n]})
	}
	return rows
}

func (c *Cluster) storageOf(t *Task) string {
	if t.Storage == "" && len(c.BackupJobs) > 0 {
		return c.BackupJobs[0].Storage
	}
	return t.Storage
}

func (v view) logLines(t *Task) []string {
	var lines []string
	if !t.Early {
		command := "vzdump " + strings.Trim(fmt.Sprint(t.Guests), "[]") + " --quiet 1 --mode snapshot"
		if storage := v.storageOf(t); storage != "" {
			command += " --storage " + storage
		}
		lines = append(lines, "INFO: starting new backup job: "+command)
	}
	zone := v.zone()
	for i, vmid := range t.reached() {
		kind := "qemu"
		if g := v.Guest(vmid); g != nil {
			kind = g.kind()
		}
		lines = append(lines, fmt.Sprintf("INFO: Starting Backup of VM %d (%s)", vmid, kind),
			"INFO: Backup started at "+time.Unix(t.Start+int64(i)*GuestTime, 0).In(zone).Format(time.DateTime))
		lines = append(lines, slices.Repeat([]string{"INFO:  50% (4.0 GiB of 8.0 GiB) in 30s"}, t.Lines)...)
		if slices.Contains(t.Failed, vmid) {
			lines = append(lines, fmt.Sprintf("ERROR: Backup of VM %d failed - vma_queue_write: write error - Broken pipe", vmid))
		} else {
			lines = append(lines, fmt.Sprintf("INFO: Finished Backup of VM %d (00:01:00)", vmid))
		}
	}
	switch status := t.status(); status {
	case "OK":
		return append(lines, "INFO: Backup job finished successfully", "TASK OK")
	case "RUNNING", "unexpected status":
		return lines
	default:
		return append(lines, "", "TASK ERROR: "+status)
	}
}

// answerTasks answers /nodes/HOST/..., given the path's elements from HOST on.
func (v view) answerTasks(path []string, query url.Values) (any, bool) {
	switch {
	case len(path) == 2 && path[1] == "tasks":
		return v.tasks(path[0], query), true
	case len(path) == 4 && path[1] == "tasks" && path[3] == "log":
		return v.taskLog(path[2], query), true
	case len(path) == 4 && path[3] == "prunebackups" && query.Get("prune-backups") == "keep-all=1":
		return v.backupFiles(path[0], path[2]), true
	case len(path) == 2 && path[1] == "time" && v.Backups.Zone != "":
		now := v.now() + v.Host(path[0]).Skew
		_, offset := time.Unix(now, 0).In(v.zone()).Zone()
		return object{"time": now, "localtime": now + int64(offset), "timezone": v.Backups.Zone}, true
	}
	return nil, false
}
