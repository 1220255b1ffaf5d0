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

func (m *move) checkReplication() *Obstacle {
	jobs, job := m.cluster.replications[m.guest.VMID], m.replication()
	switch {
	case job != nil && job.Removing:
		return &Obstacle{Code: ReplicationEnding}
	case job == nil && len(jobs) > 0 && m.method == live && !m.ha:
		// --force would do it, and break the jobs.
		return &Obstacle{Code: NotReplicatedTo, Name: jobs[0].Target}
	}
	return nil
}

// checkReplica checks that a recovered guest finds a local disk on the target.
func (m *move) checkReplica(v VolumeUse, replicated bool) *Obstacle {
	job := m.replication()
	switch {
	case !replicated:
		return &Obstacle{Code: NoReplica, Volume: v}
	case job.LastSync.Float == maybe.Of(0):
		return &Obstacle{Code: NeverReplicated}
	case !job.LastSync.Known():
		m.doubt(Replicas)
	}
	m.usesReplica = true
	return nil
}

func (r *Result) addReplica(m *move) {
	if m.usesReplica {
		r.Replications = append(r.Replications, m.replication())
	}
}
