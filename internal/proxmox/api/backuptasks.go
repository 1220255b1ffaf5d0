package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/calendar"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/secret"
)

const (
	// A host lists its tasks in a file that it sets aside at indexSize bytes, in
	// place of the one before. Both together hold about 1,400 at most.
	indexSize = 50_000
	maxTasks  = 5000

	// overlap is how far back each list reaches at least, in case the host's clock was set back.
	overlap    = time.Hour
	zonePeriod = time.Hour
)

// backupHistoryPart is identity: a guest's last backup may have been made on a host that is now down.
func backupHistoryPart() *hostPart[taskHistory] {
	return &hostPart[taskHistory]{
		Name: proxmox.PartBackupHistory, Optional: true, Every: 2 * time.Minute, Keep: identity, Lane: poll.Slow,
		Fetch: getTaskHistory,
		Apply: func(h *proxmox.Host, t taskHistory) { h.Backups.History = t.BackupHistory },
	}
}

// taskHistory is a host's history, with where to go on reading it.
type taskHistory struct {
	*proxmox.BackupHistory
	zoneReadAt time.Time
	listFrom   int64           // the start from which tasks are asked for
	seen       map[string]bool // the ended tasks of the last list, by UPID
	unread     []endedBackup   // those whose logs are still to be read
	lostUntil  int64           // tasks that ended before this may be missing for good
}

type endedBackup struct {
	proxmox.BackupTask
	upid string
}

type taskRow struct {
	UPID   string       `json:"upid"`
	Type   string       `json:"type"`
	ID     loose.Text   `json:"id"`
	Start  loose.Number `json:"starttime"`
	End    loose.Number `json:"endtime"` // unknown while it runs
	Status loose.Text   `json:"status"`
}

func (r *taskRow) start() int64 { return int64(r.Start.Value()) }
func (r *taskRow) end() int64   { return int64(r.End.Value()) }

// replacesGuest leaves out restores, which most often bring back the same guest.
func (r *taskRow) replacesGuest() bool {
	return slices.Contains([]string{"qmcreate", "vzcreate", "qmdestroy", "vzdestroy"}, r.Type)
}

func getTaskHistory(ctx context.Context, q request, t taskHistory) (taskHistory, error) {
	t.BackupHistory = cmp.Or(t.BackupHistory, &proxmox.BackupHistory{}).Clone(q.cluster)
	t.ReadAt, t.unread = q.reader.options.Now(), slices.Clone(t.unread)
	// This call also proves Sys.Audit on the host. Without it, the list would be empty and no error.
	if t.ReadAt.Sub(t.zoneReadAt) >= zonePeriod {
		zone, err := getZone(ctx, q)
		if err != nil {
			return t, err
		}
		t.Zone, t.zoneReadAt = zone, t.ReadAt
	}
	rows, err := getTasks(ctx, q, t.listFrom)
	if err != nil {
		return t, err
	}
	if len(rows) == 0 && len(t.seen) > 0 {
		// The permission may have been taken away.
		if _, err := getZone(ctx, q); err != nil {
			return t, err
		}
	}
	t.findStart(rows)
	t.add(q.host.Name, rows)
	return t, t.readLogs(ctx, q)
}

func getZone(ctx context.Context, q request) (*time.Location, error) {
	clock, err := getObject[struct {
		Zone  loose.Text   `json:"timezone"`
		Time  loose.Number `json:"time"`
		Local loose.Number `json:"localtime"`
	}](ctx, q.endpoint, q.hostPath("/time"))
	return calendar.Zone(string(clock.Zone), int(clock.Local.Sub(clock.Time.Float).Value())), err
}

// getTasks returns the tasks by their start. It takes every type: the others
// show how far back the list goes, and which guests were replaced.
func getTasks(ctx context.Context, q request, from int64) ([]taskRow, error) {
	var rows []taskRow
	err := getRows(ctx, q, q.hostPath(fmt.Sprintf("/tasks?source=all&since=%d&limit=%d", from, maxTasks)), func(row *taskRow) error {
		switch {
		case len(rows) == maxTasks:
			return tooMany(maxTasks, "tasks")
		case row.UPID == "" || !row.Start.Known():
			return errors.New("a task has no ID or no start")
		}
		if row.Type == "vzdump" {
			row.Status = loose.Text(secret.Remove(string(row.Status), q.token.secret))
		}
		rows = append(rows, *row)
		return nil
	})
	slices.SortStableFunc(rows, func(a, b taskRow) int { return cmp.Compare(a.start(), b.start()) })
	return rows, err
}

// findStart notes how far back the history is whole. A list that shares a task
// with the one before goes on from it, since tasks are dropped in the order of their end.
func (t *taskHistory) findStart(rows []taskRow) {
	oldest, size := t.ReadAt.Unix(), 0
	for i := range rows {
		row := &rows[i]
		if t.seen[row.UPID] {
			return
		}
		if row.End.Known() {
			oldest, size = min(oldest, row.end()), size+len(row.UPID)+len(" 00000000 \n")+len(row.Status)
		}
	}
	if t.Oldest == 0 {
		t.Oldest = oldest
	}
	// The margin is for lines that Proxmox could not parse.
	if len(t.seen) > 0 || size > indexSize*4/5 {
		t.lostUntil = max(t.lostUntil, oldest)
	}
}

// add takes the tasks that are new, and decides where the next list begins.
func (t *taskHistory) add(host string, rows []taskRow) {
	seen := map[string]bool{}
	from, newestEnded := t.ReadAt.Add(-overlap).Unix(), int64(0)
	t.Running = nil
	for i := range rows {
		row := &rows[i]
		if !row.End.Known() {
			if row.Type == "vzdump" {
				t.Running = append(t.Running, row.start())
			}
			if row.Type == "vzdump" || row.replacesGuest() {
				from = min(from, row.start())
			}
			continue
		}
		if !t.seen[row.UPID] && !seen[row.UPID] {
			t.addEnded(host, row)
		}
		seen[row.UPID], newestEnded = true, row.start()
	}
	t.seen, t.listFrom = seen, min(from, newestEnded)
}

func (t *taskHistory) addEnded(host string, row *taskRow) {
	vmid, hasVMID := proxmox.ParseVMID(string(row.ID))
	if !hasVMID {
		vmid = 0
	}
	switch {
	case row.Type == "vzdump":
		task := proxmox.BackupTask{Host: host, Start: row.start(), End: row.end(), VMID: vmid, Status: string(row.Status)}
		t.AddTask(task)
		t.unread = append(t.unread, endedBackup{task, row.UPID})
	case !row.replacesGuest() || !hasVMID || !proxmox.TaskSucceeded(string(row.Status)):
	case strings.HasSuffix(row.Type, "create"):
		t.Created(vmid, row.end())
	default:
		t.Destroyed(vmid, row.end())
	}
}
