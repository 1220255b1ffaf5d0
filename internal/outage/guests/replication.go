package guests

import (
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// replication returns the guest's job to the target, or nil.
func (m *move) replication() *proxmox.Replication {
	for _, job := range m.cluster.replications[m.guest.VMID] {
		if job.Target == m.to.Name {
			return job
		}
	}
	return nil
}

func (m *move) checkReplication() *obstacle {
	jobs, job := m.cluster.replications[m.guest.VMID], m.replication()
	switch {
	case job != nil && job.Removing:
		return blocked(LocalDisk, "Wait until the job is gone.", "its replication to %s is being removed", m.to.Name)
	case job == nil && len(jobs) > 0 && m.method == live && !m.ha:
		// --force would do it, and break the jobs.
		return blocked(LocalDisk, "Replicate it to that host too.", "it is replicated to %s, but not to %s", jobs[0].Target, m.to.Name)
	}
	return nil
}

// checkReplica checks that a recovered guest finds a local disk on the target.
func (m *move) checkReplica(v volume, replicated bool) *obstacle {
	job := m.replication()
	switch {
	case !replicated:
		return blocked(LocalDisk, "Move the disk to shared storage, or replicate it to every host that HA may choose.",
			"its %s is on the local storage %s, and %s has no replica", v, v.Storage, m.to.Name)
	case job.LastSync.Float == maybe.Of(0):
		return blocked(LocalDisk, "On its host, check: pvesr status", "its replication to %s has never finished", m.to.Name)
	case !job.Enabled && !job.LastSync.Known:
		m.doubt(Replicas)
	}
	m.fromReplica = true
	return nil
}
