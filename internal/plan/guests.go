package plan

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// results returns the fates of the host's guests that match, by VMID.
func (b *builder) results(match func(guests.Result) bool) []guests.Result {
	return slices.DeleteFunc(slices.Clone(b.proxmox.Guests.Results), func(r guests.Result) bool { return !match(r) })
}

func (b *builder) staying() []guests.Result {
	return b.results(func(r guests.Result) bool { return !r.Moves() })
}

func (b *builder) waitForTasks() stage {
	var s stage
	backups := b.host.Backups.Running.Value() > 0
	for _, g := range b.proxmox.Residents {
		if outage.InTask(g) {
			s.do = append(s.do, b.onHost(WaitTask{guestOf(b.host, g)}, longTimeout))
			backups = backups || g.Lock == proxmox.BackupLock
		}
	}
	if backups {
		s.do = slices.Insert(s.do, 0, b.onHost(WaitBackups{}, longTimeout))
	}
	return s
}

func moveTimeout(moves ...guests.Result) time.Duration {
	var sum time.Duration
	for _, r := range moves {
		if r.Copies {
			sum += longTimeout
		} else {
			sum += migrationTimeout
		}
	}
	return sum
}

// haMaintenance is needed even if no guest moves. Outside maintenance HA fences a host that stays
// away for two minutes, and then takes its stopped guests to hosts that may lack their disks.
func (b *builder) haMaintenance() stage {
	c := b.host.Source.Cluster
	if !c.HAArmed() || len(c.Hosts) == 1 {
		return stage{}
	}
	moves := b.results(func(r guests.Result) bool { return r.HA && r.Moves() })
	var waits []Step
	if len(moves) > 0 {
		waits = append(waits, b.onHost(WaitHAMoves{Source: b.host.Source, Moves: moves}, moveTimeout(moves...)))
	}
	if b.host.Maintenance == maybe.Yes {
		return stage{do: waits}
	}
	undo := []Step{b.onHost(Maintenance{}, settleTimeout)}
	// HA's rules can also make it move the guests of other hosts.
	moved := slices.Concat(moves, b.proxmox.Guests.Others)
	var returning WaitHAReturn
	for _, r := range moved {
		returning.Guests = append(returning.Guests, r.Guest)
		if !r.Returns {
			back := Migrate{Guest: guestOf(b.host, r.Guest), From: r.Target, To: r.Guest.Host, ThroughHA: true, Back: true}
			undo = append(undo, b.onHost(back, moveTimeout(r)))
		}
	}
	if len(moved) > 0 {
		undo = append(undo, b.onHost(returning, moveTimeout(moved...)))
	}
	return stage{do: slices.Concat([]Step{b.onHost(Maintenance{Enable: true}, settleTimeout)}, waits), undo: undoing(undo...)}
}

func (b *builder) migrations() []stage {
	var stages []stage
	for _, r := range b.results(func(r guests.Result) bool { return !r.HA && r.Moves() }) {
		out := Migrate{Guest: guestOf(b.host, r.Guest), From: b.host.Name, To: r.Target, LocalDisks: r.LocalDisks, Copies: r.Copies}
		back := out
		back.From = out.To
		back.To = out.From
		back.Back = true
		undo := b.onHost(back, moveTimeout(r))
		undo.RunOn = r.Target
		stages = append(stages, stage{do: []Step{b.onHost(out, moveTimeout(r))}, undo: undoing(undo)})
	}
	return stages
}
