package backup

import (
	"math"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/calendar"
)

const (
	// Grace is how long after its time a backup is overdue.
	Grace = time.Hour
	// MaxWait takes its place while the host has been busy with backups ever since.
	MaxWait = 24 * time.Hour

	// startDelay is how long after its time, in seconds, the scheduler may start a job.
	startDelay = 3 * 60
	// maxClockChange is the most, in seconds, by which any zone sets its clocks back.
	maxClockChange = 2 * 3600
)

// overdue judges as of the history's read. A host backs up one guest at a time, so a
// backup can be hours late while those before it run.
func overdue(h *proxmox.BackupHistory, due maybe.Float) bool {
	at := time.Unix(int64(due.Value()), 0)
	deadline := at.Add(Grace)
	if since, busy := h.BusySince(); busy && since <= deadline.Unix() {
		deadline = at.Add(MaxWait)
	}
	return h.ReadAt.After(deadline)
}

// wasDue reports whether the scheduler may have started the job at a time.
func wasDue(job *proxmox.ScheduledJob, start int64, zone *time.Location) bool {
	if job.Event == nil {
		return false
	}
	next, ok := job.Event.Next(time.Unix(start-startDelay, 0), zone)
	return ok && next.Unix() <= start
}

// earlier returns the smaller of those that are known.
func earlier(a, b maybe.Float) maybe.Float {
	if a.Known() && (!b.Known() || a.Value() <= b.Value()) {
		return a
	}
	return b
}

// nextRuns saves most searches of the calendar: the guests of a job all ask
// about times between the same two runs.
type nextRuns map[zonedEvent]knownRun

type zonedEvent struct {
	event *calendar.Event
	zone  *time.Location
}

// knownRun is the next run for each time from one up to, and not with, another.
type knownRun struct {
	from, until int64
	next        maybe.Float
}

func (n nextRuns) after(t int64, event *calendar.Event, zone *time.Location) maybe.Float {
	key := zonedEvent{event, zone}
	if known, ok := n[key]; ok && known.from <= t && t < known.until {
		return known.next
	}
	known := knownRun{from: t, until: math.MaxInt64}
	if next, ok := event.Next(time.Unix(t, 0), zone); ok {
		known.until = next.Unix()
		known.next = maybe.Unix(next)
	}
	// In the hour that autumn repeats, a later time can have a later run, though it is before this one.
	if _, change := time.Unix(t, 0).In(zone).ZoneBounds(); !change.IsZero() {
		known.until = min(known.until, max(t+1, change.Unix()-maxClockChange))
	}
	n[key] = known
	return known.next
}
