package outage

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// haAssessor says whether each guest that should move, or be recovered, can be.
func haAssessor() assessor {
	hasHAGuests := (*ProxmoxOutcome).hasHAGuests
	// In a loss only HA's guests go anywhere.
	triesMoves := func(p *ProxmoxOutcome) bool {
		return p.hasPeers() && p.hasFate(func(r *guests.Result) bool { return r.Obstacle == nil || r.Obstacle.Code != guests.NotManaged })
	}
	usesReplicas := func(p *ProxmoxOutcome) bool {
		replicated := p.hasFate(func(r *guests.Result) bool { return len(r.Replications) > 0 })
		return replicated || meetsObstacle(guests.ReplicationUnread, guests.NoReplica)(p)
	}
	mapsDevices := func(p *ProxmoxOutcome) bool {
		return triesMoves(p) && p.hasFate(func(r *guests.Result) bool {
			return r.Guest.Config != nil && slices.ContainsFunc(r.Guest.Config.Devices, func(d proxmox.Device) bool { return d.Mapping != "" })
		})
	}
	return assessor{
		needs: []need{
			{part: proxmox.PartHA, gap: GapHA, inProxmox: (*ProxmoxOutcome).hasPeers, required: true},
			{part: proxmox.PartHARules, gap: GapHARules, inProxmox: hasHAGuests, required: true},
			// The version says how HA counts the load of a host.
			{part: proxmox.PartVersion, gap: GapHA, inProxmox: hasHAGuests, required: true, dispensable: true},
			{part: proxmox.PartStorage, gap: GapStorage, inProxmox: triesMoves, required: true},
			{part: proxmox.PartStorageConfig, gap: GapStorage, inProxmox: triesMoves, dispensable: true},
			{part: proxmox.PartReplication, gap: GapGuestFate, inProxmox: usesReplicas, required: true, ofEveryHost: true},
			{part: proxmox.PartMappings, gap: GapMappings, inProxmox: mapsDevices, required: true, dispensable: true},
			{part: proxmox.PartHardware, gap: guests.Bridges, inProxmox: leavesOpen(guests.Bridges), dispensable: true, ofEveryHost: true},
			{part: proxmox.PartHardware, gap: guests.CPUFlags, inProxmox: leavesOpen(guests.CPUFlags), dispensable: true, ofEveryHost: true},
			{part: proxmox.PartSnapshots, gap: guests.Snapshots, inProxmox: leavesOpen(guests.Snapshots), dispensable: true},
		},
		proxmox: assessMoves,
	}
}

func (p *ProxmoxOutcome) hasFate(match func(*guests.Result) bool) bool {
	for i := range p.Guests.Results {
		if match(&p.Guests.Results[i]) {
			return true
		}
	}
	return false
}

func (p *ProxmoxOutcome) hasHAGuests() bool {
	return p.hasFate(func(r *guests.Result) bool { return r.HA })
}

func meetsObstacle(codes ...guests.Code) func(*ProxmoxOutcome) bool {
	return func(p *ProxmoxOutcome) bool {
		return p.hasFate(func(r *guests.Result) bool { return r.Obstacle != nil && slices.Contains(codes, r.Obstacle.Code) })
	}
}

func leavesOpen(what string) func(*ProxmoxOutcome) bool {
	return func(p *ProxmoxOutcome) bool { return slices.Contains(p.Guests.NotChecked, what) }
}

func assessMoves(a *assessment, p *ProxmoxOutcome) {
	if !a.understandsRules(p) {
		return
	}
	for i := range p.Guests.Results {
		r := &p.Guests.Results[i]
		fate := GuestFate{Host: p.hostOf(r.Guest), Result: r}
		switch {
		case fate.Host.State != proxmox.Online: // HostNotOnline covers it
		case r.Fate == guests.Stuck && r.Reason != guests.Quorum:
			a.add(GuestStuck{GuestFate: fate})
		case r.Fate == guests.Unknown && (a.Mode == Maintenance || r.HA && r.Guest.HoldsMemory() == maybe.Yes):
			a.add(GuestFateUnknown{GuestFate: fate})
		case r.Fate == guests.Stops && a.Mode == Maintenance:
			a.add(GuestStaysDown{GuestFate: fate})
		case r.Fate == guests.Restarts && a.Mode == Maintenance:
			a.add(GuestRestarts{GuestFate: fate})
		}
		if r.Moves() && len(r.Replications) > 0 {
			a.assessReplica(fate)
		}
	}
	for _, what := range p.Guests.NotChecked {
		a.notChecked(what)
	}
}

// understandsRules adds a gap for each HA rule that is left out of the simulation, and reports whether the fates can be trusted.
func (a *assessment) understandsRules(p *ProxmoxOutcome) bool {
	rules := p.Source.Cluster.HARules
	if rules == nil || !p.hasHAGuests() {
		return true
	}
	trusted := true
	for _, setting := range rules.NotUnderstood {
		c := RuleNotUnderstood{Source: p.Source, Setting: setting}
		a.add(c)
		trusted = trusted && a.Terms.Accepts(c.Key())
	}
	return trusted
}

// assessReplica goes by the worst of the copies that the guest may be sent to.
func (a *assessment) assessReplica(fate GuestFate) {
	now := a.snapshot.Time
	job := slices.MinFunc(fate.Replications, func(x, y *proxmox.Replication) int { return x.LastSync.Int() - y.LastSync.Int() })
	if i := slices.IndexFunc(fate.Replications, func(job *proxmox.Replication) bool { return job.Behind(now) }); i >= 0 {
		job = fate.Replications[i]
	}
	replica := Replica{GuestFate: fate, Job: job}
	if job.LastSync.True() {
		replica.Age = max(now.Sub(time.Unix(int64(job.LastSync.Value()), 0)), time.Second)
	}
	switch {
	case a.Mode == Maintenance && job.Behind(now):
		a.add(MustReplicateFirst{Replica: replica})
	case a.Mode == Maintenance:
	case job.Behind(now) && job.LastSync.Known():
		a.add(StartsFromStaleReplica{Replica: replica})
	default:
		a.add(StartsFromReplica{Replica: replica})
	}
}

// GuestFate is what becomes of one guest of a host that goes.
type GuestFate struct {
	Host *placement.Host
	*guests.Result
}

// Subject names the guest.
func (f GuestFate) Subject() stack.Subject { return GuestSubject(f.Host.Source, f.Guest) }

// Replica is the copy of a guest's disks on the host that it goes to.
type Replica struct {
	GuestFate
	Job *proxmox.Replication
	Age time.Duration // 0 if it is not known
}

// GuestStuck is a guest that HA should move or recover, and cannot.
type GuestStuck struct {
	harm
	GuestFate
}

// Key implements Cause.
func (c GuestStuck) Key() Key { return Key{"loss_ha_stuck", c.Subject()} }

// GuestFateUnknown is a guest of which it is not known whether it can move.
type GuestFateUnknown struct {
	gap
	GuestFate
}

// Key implements Cause.
func (c GuestFateUnknown) Key() Key { return gapKey(LossUnknown, c.Subject(), GapGuestFate) }

// GuestStaysDown is a guest that is shut down for a reboot in maintenance.
type GuestStaysDown struct {
	cost
	GuestFate
}

// Key implements Cause.
func (c GuestStaysDown) Key() Key { return Key{"plan_guest_down", c.Subject()} }

// GuestRestarts is a container that stops in order to move, in maintenance.
type GuestRestarts struct {
	cost
	GuestFate
}

// Key implements Cause.
func (c GuestRestarts) Key() Key { return Key{"plan_guest_restart", c.Subject()} }

// StartsFromReplica is a guest that HA recovers from a copy, so that it loses what it wrote since.
type StartsFromReplica struct {
	cost
	Replica
}

// Key implements Cause.
func (c StartsFromReplica) Key() Key { return Key{"loss_stale_replica", c.Subject()} }

// StartsFromStaleReplica is StartsFromReplica where the replication fails, is late or is disabled.
type StartsFromStaleReplica struct {
	harm
	Replica
}

// Key implements Cause.
func (c StartsFromStaleReplica) Key() Key { return Key{"loss_stale_replica", c.Subject()} }

// MustReplicateFirst is a guest whose migration must bring a stale copy up to date.
type MustReplicateFirst struct {
	cost
	Replica
}

// Key implements Cause.
func (c MustReplicateFirst) Key() Key { return Key{"plan_replication", c.Subject()} }

// RuleNotUnderstood is an HA rule with a key or a value that is not known.
type RuleNotUnderstood struct {
	gap
	Source  *proxmox.Snapshot
	Setting proxmox.UnknownSetting
}

// Key implements Cause.
func (c RuleNotUnderstood) Key() Key {
	return gapKey(NotChecked, stack.Subject{PVECluster: c.Source.Name}, GapHARules)
}
