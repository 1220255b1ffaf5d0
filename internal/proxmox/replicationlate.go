package proxmox

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// A replication job has stalled when it is ReplicationLate or, where its next run is not known, has not run for ReplicationIdle.
const (
	ReplicationLate = 3 * time.Hour
	ReplicationIdle = 7 * 24 * time.Hour
)

// Failing reports whether the job's last run failed.
func (r *Replication) Failing() bool { return r.Failures.True() }

// Stalled reports whether the job is long overdue.
func (r *Replication) Stalled(now time.Time) bool {
	late := r.NextSync.NonZero().Add(maybe.Of(ReplicationLate.Seconds()))
	idle := r.LastSync.NonZero().Add(maybe.Of(ReplicationIdle.Seconds()))
	deadline := late.Or(idle)
	return deadline.Known() && float64(now.Unix()) > deadline.Value()
}

// Behind reports whether the copy on the target is older than the job's schedule intends.
func (r *Replication) Behind(now time.Time) bool { return !r.Enabled || r.Failing() || r.Stalled(now) }
