package api

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/secret"
)

const (
	// A VM takes up to about 130 lines, with one for each percent.
	logPageLines = 5000
	maxLogLines  = 100_000

	// Each call holds one of the host's workers. So a lookup starts no further log
	// after this many calls or this long, and leaves the rest to the next.
	logCallsPerLookup = 64
	logTimePerLookup  = 5 * time.Second
	maxUnreadLogs     = 2000
	// A log that cannot be read for this long, in seconds after its task, is given up.
	logRetryAge = 3600
)

// readLogs reads each log once, from the newest, and sets how far back that makes the history whole.
func (t *taskHistory) readLogs(ctx context.Context, q request) error {
	slices.SortFunc(t.unread, func(a, b endedBackup) int { return cmp.Compare(b.End, a.End) })
	var left []endedBackup
	calls, started := 0, time.Now()
	for _, task := range t.unread {
		if calls >= logCallsPerLookup || time.Since(started) > logTimePerLookup {
			left = append(left, task)
			continue
		}
		log, lines, err := getBackupLog(ctx, q, task, t.Zone)
		calls += 1 + lines/logPageLines
		switch {
		case err != nil && (ctx.Err() != nil || silent(err) || health.Status(err) >= statusProxyFailed):
			return err
		case err != nil:
			q.reader.tracker.Miss(q.part, q.host.Name+" log", health.Explain(err))
			if task.End > t.ReadAt.Unix()-logRetryAge {
				left = append(left, task)
			} else {
				t.lose(task)
			}
		case lines >= maxLogLines:
			q.skip(q.host.Name+" long log", task.upid, fmt.Errorf("the log is read only up to the limit of %d lines", maxLogLines))
			t.AddRuns(log)
			t.lose(task)
		case log.Missing():
			t.lose(task)
		default:
			t.AddLog(log)
		}
	}
	t.keepUnread(left)
	return nil
}

// lose notes that some results of the task will never be known. Of a task with one guest, only the storage is lost.
func (t *taskHistory) lose(task endedBackup) {
	if task.VMID == 0 {
		t.lostUntil = max(t.lostUntil, task.End)
	} else {
		t.AddRun(task.VMID, task.Run())
	}
}

func (t *taskHistory) keepUnread(tasks []endedBackup) {
	t.unread = tasks[:min(len(tasks), maxUnreadLogs)]
	for _, task := range tasks[len(t.unread):] {
		t.lose(task)
	}
	t.Since = t.lostUntil
	unread := make([]proxmox.BackupTask, len(t.unread))
	for i := range t.unread {
		unread[i] = t.unread[i].BackupTask
	}
	t.SetUnread(unread)
}

// getBackupLog returns a log, and the number of lines that it has read.
func getBackupLog(ctx context.Context, q request, task endedBackup, zone *time.Location) (*proxmox.BackupLog, int, error) {
	type row struct {
		Text loose.Text `json:"t"`
	}
	log, lines := proxmox.NewBackupLog(task.BackupTask, zone), 0
	for lines < maxLogLines {
		start := lines
		path := q.hostPath(fmt.Sprintf("/tasks/%s/log?start=%d&limit=%d", url.PathEscape(task.upid), start, logPageLines))
		err := getRows(ctx, q, path, func(line *row) error {
			if lines == start+logPageLines {
				return tooMany(logPageLines, "lines")
			}
			lines++
			text := string(line.Text)
			if strings.HasPrefix(text, "ERROR: ") { // the only text that is shown
				text = secret.Remove(text, q.token.secret)
			}
			log.Add(text)
			return nil
		})
		if err != nil || lines < start+logPageLines {
			return log, lines, err
		}
	}
	return log, lines, nil
}
