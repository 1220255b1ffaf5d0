package backup

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// State says how well a guest could be restored.
type State uint8

// The states, from the worst.
const (
	None      State = iota // no backup that could be restored exists, or none was ever made
	Lost                   // the newest backup in a storage is gone, or has failed its verification
	Behind                 // a job has failed, is overdue or cannot work, or it has none
	OnOwnHost              // its backups would be lost with its host
	Unknown                // nothing is known to be wrong, but no backup has been seen to exist
	Exists                 // its backups are there, and none has passed a verification
	Verified
	NotNeeded // it has the no-backup tag
)

func (s State) String() string {
	return [...]string{"none", "lost", "behind", "own_host", "unknown", "exists", "verified", "not_needed"}[s]
}

// MarshalText implements encoding.TextMarshaler.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// State returns the worst that applies to the guest.
func (g *Guest) State() State {
	somewhere := func(is func(*Place) bool) bool {
		return slices.ContainsFunc(g.Places, func(p Place) bool { return is(&p) })
	}
	exists := somewhere(func(p *Place) bool { return p.Usable.Known() })
	// Without a job, a backup that was made by hand may lie in a storage that is not listed.
	neverMade := g.BackedUp == maybe.No && g.LastGoodBackup == nil
	allListed := !somewhere(func(p *Place) bool { return !p.Known() }) && (len(g.Places) > 0 || neverMade)
	switch {
	case !g.BackupExpected:
		return NotNeeded
	case !exists && allListed, g.LeavesOutEveryDisk():
		return None
	case somewhere(func(p *Place) bool { return p.Missing == maybe.Yes || p.NewestFailed }):
		return Lost
	case g.LastBackup.Failed() || g.BackupOverdue == maybe.Yes || g.BackedUp == maybe.No:
		return Behind
	case g.OnOwnHostOnly:
		return OnOwnHost
	case !exists || g.BackupOverdue == maybe.Unknown:
		return Unknown
	case somewhere(func(p *Place) bool { return p.Verified.Known() }):
		return Verified
	}
	return Exists
}

// LeavesOutEveryDisk reports whether the guest has disks, and its backups hold only its config.
func (g *Guest) LeavesOutEveryDisk() bool {
	if g.Config == nil {
		return false
	}
	included, excluded := g.Config.BackupDisks()
	return included == 0 && len(excluded) > 0
}

// Newest returns the time of the backup that a restore would use, in seconds since the epoch: the newest that
// exists and has not failed its verification. For a storage that is not listed, the last good task stands in.
func (g *Guest) Newest() maybe.Float {
	var newest float64
	if len(g.Places) == 0 && g.LastGoodBackup != nil {
		newest = float64(g.LastGoodBackup.Start)
	}
	for i := range g.Places {
		p := &g.Places[i]
		newest = max(newest, p.Usable.Value())
		if !p.Known() && p.Tasks.LastGood != nil {
			newest = max(newest, float64(p.Tasks.LastGood.Start))
		}
	}
	return maybe.Of(newest).NonZero()
}

// WorstFirst returns the guests by their state, and then from the one that has been longest without a backup.
func (inventory Inventory) WorstFirst() []Guest {
	type ranked struct {
		guest  Guest
		state  State
		newest float64
	}
	all := make([]ranked, len(inventory.Guests))
	for i, g := range inventory.Guests {
		all[i] = ranked{g, g.State(), g.Newest().Value()}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Or(cmp.Compare(a.state, b.state), cmp.Compare(a.newest, b.newest)) })
	guests := make([]Guest, len(all))
	for i := range all {
		guests[i] = all[i].guest
	}
	return guests
}
