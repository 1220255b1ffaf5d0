package report

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// The checks of the findings that only an advice has.
const (
	guestUnplaced = "advice_guest_unplaced"
	hostHasDuty   = "advice_host_duty"
)

// findings returns what no move mends, and then the gaps that make an answer unknown.
func (a adviser) findings() []Finding {
	all := []Finding{}
	for _, u := range a.Unplaced {
		all = append(all, a.unplaced(u))
	}
	for _, d := range a.Duties {
		all = append(all, a.duty(d))
	}
	for _, harm := range a.Left {
		all = append(all, a.leftOver(harm))
	}
	seen := map[outage.Key]bool{}
	for _, h := range a.Hosts {
		if h.After == nil || h.After.Answer() != outage.Unknown {
			continue
		}
		gaps := slices.DeleteFunc(h.After.Open(), func(c outage.Cause) bool {
			decides := c.Weight() == outage.Gap && (a.Options.Strict || h.After.Hides(c) > outage.Note) && !seen[c.Key()]
			seen[c.Key()] = true
			return !decides
		})
		all = append(all, check.Causes(outage.New(a.After), a.options, h.After, gaps)...)
	}
	return all
}

// leftOver words a harm as its check does, and says what would mend it where the search knows more than the check.
func (a adviser) leftOver(harm advice.Harm) Finding {
	f := check.Causes(outage.New(harm.Snapshot), a.options, harm.Outcome, []outage.Cause{harm.Cause})[0]
	source := harm.Outcome.Proxmox[0].Source
	names := prose.Join(harm.Guests, "and", func(g *proxmox.Guest) prose.Text { return a.options.GuestName(source, g) })
	var otherFix prose.Text
	if f.Check == "loss_volume" { // its data can move where its guests cannot
		otherFix = prose.Sentences(prose.Plain("Or move the data."), f.Fix)
	}
	_, isStuck := harm.Cause.(outage.GuestStuck)
	switch {
	case isStuck: // its check has named the obstacle, and what would clear it
	case harm.Limit == advice.Blocked:
		why, remedy := a.block(harm.Block)
		guest := a.options.GuestName(source, harm.Block.Result.Guest)
		f.Fix = prose.Sentences(prose.Format("It would help to move %s to %s, but %s.", guest, harm.Block.To, why), remedy, otherFix)
	case harm.Limit == advice.Immovable:
		why, _ := a.block(harm.Block)
		guest := a.options.GuestName(source, harm.Block.Result.Guest)
		fix := prose.Format("To part %s takes another host, and a guest that can migrate. %s cannot: %s.", names, guest, why)
		f.Fix = prose.Sentences(fix, otherFix)
	case harm.Limit == advice.TooFewHosts:
		fix := prose.Format("To part %s takes another host, since each of the others would then do harm.", names)
		f.Fix = prose.Sentences(fix, prose.Format("To try one, add `--add-host=%s`.", a.likeHost(harm)), otherFix)
	case harm.Limit == advice.OneGuest:
		f.Fix = fixOfOneGuest(harm.Cause, names, f.Fix)
	case harm.Limit == advice.NotSearched:
		f.Fix = prose.Sentences(prose.Plain("The search was cut short before it found a move for this."), f.Fix)
	}
	return f
}

// fixOfOneGuest replaces the fix of a check where that speaks of one reboot, and not of a loss at any time.
func fixOfOneGuest(c outage.Cause, guest, fix prose.Text) prose.Text {
	noMove := prose.Format("The loss of %s alone does that, on whatever host.", guest)
	switch c.(type) {
	case outage.WorkloadStops:
		return prose.Sentences(noMove, fix)
	case outage.BudgetBroken:
		return prose.Format("%s It takes another replica, pods that are spread over more nodes, or a lower budget.", noMove)
	case outage.EssentialGuestStops:
		return prose.Format("It takes a second one on another host. Then drop the tag, or add `--accept=%s`.", withoutHost(c))
	case outage.PlayersDropped:
		return prose.Format("Players are dropped with whatever host has their server. To leave that aside, add `--accept=%s`.", c.Key().Kind)
	}
	return fix
}

// withoutHost writes the key of a cause so that it still holds once its guest has moved.
func withoutHost(c outage.Cause) string {
	key := c.Key()
	key.PVEHost = ""
	return check.FormatKey(key)
}

// likeHost returns a host for --add-host: that of the harm, unless it exists only on paper.
func (a adviser) likeHost(harm advice.Harm) string {
	lost := harm.Outcome.Proxmox[0].Hosts[0]
	i := slices.IndexFunc(a.Hosts, func(h advice.Host) bool { return h.PVECluster == lost.Source.Name && h.Name == lost.Name })
	name := cmp.Or(a.Hosts[i].Like, lost.Name)
	return a.Snapshot.HostName(lost.Source, name)
}

// block returns a clause about what keeps a guest from a host, and what would clear that.
func (a adviser) block(b *advice.Block) (why, remedy prose.Text) {
	switch {
	case b.Restart != nil:
		return prose.Plain("a container restarts in order to move, and that would do harm too"),
			prose.Plain("Move it by hand, at a time when it may stop.")
	case b.ShortBytes() > 0:
		return prose.Format("%s has too little free memory", b.To), prose.Format("It takes %s more there.", memorySize(b.ShortBytes()))
	case b.Result.Obstacle.Code == guests.NeedsCopy:
		why, _ = check.Why(b.Source, &b.Result)
		return why, prose.Format("Move the disk to shared storage, or add `--copy-disks`.")
	case b.Result.Obstacle.Code == guests.TargetUnusable:
		return prose.Format("%s is in maintenance", b.To), prose.Plain("End that first.")
	}
	return check.Why(b.Source, &b.Result)
}

func (a adviser) unplaced(u advice.Unplaced) Finding {
	f := Finding{Severity: check.Critical, Check: guestUnplaced}
	name := prose.Format("the new %s", vmSize(u.VM))
	if u.Guest != nil {
		name = a.options.GuestName(u.Source, u.Guest)
		f.Subject = outage.GuestSubject(u.Source, u.Guest)
	}
	switch {
	case u.Guest == nil && u.Block != nil && u.Block.Result.Fate == guests.Unknown:
		f.Message = prose.Format("It is not known whether %s fits, since the room on some hosts is not.", name)
		f.Fix = prose.Plain("The command report says what is not read.")
	case u.Block != nil:
		why, remedy := a.block(u.Block)
		f.Message = prose.Format("No host can take %s: %s.", name, why)
		f.Fix = remedy
	case u.Guest == nil:
		f.Message = prose.Format("No host can take %s: none that is usable has so many CPUs.", name)
		f.Fix = prose.Plain("Give it fewer cores.")
	default:
		f.Message = prose.Format("No host was found for %s, beside the other guests that must move.", name)
		f.Fix = prose.Plain("It takes another host.")
	}
	return f
}

func (a adviser) duty(d advice.Duty) Finding {
	if d.Harm != nil {
		return a.leftOver(*d.Harm)
	}
	f := Finding{Severity: check.Critical, Check: hostHasDuty, Subject: Subject{PVECluster: d.PVECluster, PVEHost: d.Host}}
	host := a.hostName(d.PVECluster, d.Host)
	if d.Ceph {
		f.Message = prose.Format("It is not known what Ceph can spare without %s, which has or may have its OSDs or a monitor.", host)
		f.Fix = prose.Plain("Take those out of Ceph, wait until it is clean, and ask again.")
	} else {
		f.Message = prose.Format("It is not known what Kubernetes can spare without %s, which is itself the node %s.", host, d.Node)
		f.Fix = prose.Plain("Drain and delete the node, and ask again.")
	}
	return f
}
