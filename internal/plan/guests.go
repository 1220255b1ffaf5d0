package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// results returns the fates of the host's guests that match, by VMID.
func (b *builder) results(match func(guests.Result) bool) []guests.Result {
	return slices.DeleteFunc(slices.Clone(b.proxmox.Guests.Results), func(r guests.Result) bool { return !match(r) })
}

func (b *builder) onGuest(g *proxmox.Guest, action, message, command string) Step {
	s := b.onHost(action, message, command)
	s.VMID = g.VMID
	return s
}

func program(g *proxmox.Guest) string {
	if g.Kind == proxmox.LXC {
		return "pct"
	}
	return "qm"
}

func (b *builder) waitForTasks() stage {
	var s stage
	backup := b.host.Backups.Running.Value > 0
	for i := range b.host.Source.Cluster.Guests {
		g := &b.host.Source.Cluster.Guests[i]
		if g.Host != b.host.Name || !outage.InTask(g) {
			continue
		}
		s.do = append(s.do, b.onGuest(g, "wait_task",
			fmt.Sprintf("Wait for the task that holds the %s lock of %s. A lock that a crashed task has left never goes by itself.", g.Lock, b.GuestName(g)),
			fmt.Sprintf("while %s config %d | grep '^lock:'; do sleep 10; done", program(g), g.VMID)))
		backup = backup || g.Lock == "backup"
	}
	if backup {
		tasks := shell([]string{"pvesh", "get", "/nodes/" + b.host.Name + "/tasks", "--source", "active", "--typefilter", "vzdump", "--output-format", "json"})
		s.do = slices.Insert(s.do, 0, b.onHost("wait_backups", "Wait for the backups that run or are queued.", fmt.Sprintf(`until tasks=$(%s) && [ "$tasks" = '[]' ]; do sleep 10; done`, tasks)))
	}
	return s
}

func (b *builder) haMaintenance() stage {
	moving := b.results(func(r guests.Result) bool { return r.HA && r.Moves() })
	if len(moving) == 0 {
		return stage{}
	}
	var where, sids []string
	var byHand []Step
	for _, r := range moving {
		where, sids = append(where, b.GuestName(r.Guest)+" to "+cmp.Or(r.Target, words.Join(r.Targets, "or"))), append(sids, r.Guest.SID())
		if !r.Returns {
			byHand = append(byHand, b.onGuest(r.Guest, "migrate_back", "Bring back "+b.GuestName(r.Guest)+", which HA would leave where it is.", r.CommandBack()))
		}
	}
	// The host reads as in maintenance long before it is empty.
	here := func(state string) string { return words.Shell("(" + b.host.Name + ", " + state) }
	wait := b.onHost("wait_ha", "Wait until HA has moved them: "+words.Join(where, "and")+".",
		fmt.Sprintf("while ha-manager status | grep -F -e %s -e %s -e %s; do sleep 5; done", here("started"), here("migrate"), here("relocate")))
	if b.host.Maintenance == maybe.Yes {
		return stage{do: []Step{wait}}
	}
	request := func(verb string) string {
		return shell([]string{"ha-manager", "crm-command", "node-maintenance", verb, b.host.Name})
	}
	return stage{
		do: []Step{b.onHost("enable_maintenance", "Have HA move its guests off the host.", request("enable")), wait},
		undo: slices.Concat([]Step{b.onHost("disable_maintenance", "Let HA use the host again.", request("disable"))}, byHand, []Step{
			b.onHost("wait_ha_back", "Wait until HA's guests are back.",
				fmt.Sprintf(`for id in %s; do until ha-manager status | grep -F " $id "%s; do sleep 5; done; done`, shell(sids), here("started"))),
		}),
	}
}

func (b *builder) foundInMaintenance() []string {
	if b.host.Maintenance == maybe.Yes {
		return []string{"the host in HA maintenance"}
	}
	return nil
}

func (b *builder) migrations() stage {
	var s stage
	for _, r := range b.results(func(r guests.Result) bool { return !r.HA && r.Moves() }) {
		how := "."
		if r.Copies {
			how = ", and copy its disks."
		}
		s.do = append(s.do, b.onGuest(r.Guest, "migrate", "Migrate "+b.GuestName(r.Guest)+" to "+r.Target+how, r.Command()))
		back := b.onGuest(r.Guest, "migrate_back", "Migrate "+b.GuestName(r.Guest)+" back"+how, r.CommandBack())
		back.RunOn = r.Target
		s.undo = append(s.undo, back)
	}
	slices.Reverse(s.undo)
	return s
}

// shutdowns keeps to the order in which Proxmox starts guests, and stops them in reverse.
func (b *builder) shutdowns() stage {
	staying := b.results(func(r guests.Result) bool { return !r.Moves() })
	order := func(r guests.Result) float64 {
		if r.Guest.Config == nil {
			return math.Inf(1)
		}
		return r.Guest.Config.StartOrder.Or(maybe.Of(math.Inf(1))).Value
	}
	slices.SortStableFunc(staying, func(x, y guests.Result) int { return cmp.Compare(order(x), order(y)) })
	var s stage
	for _, r := range staying {
		g := r.Guest
		// HA stops and starts its own, and a command would change what it is asked to do.
		if g.HARequested != "" && g.HARequested != "ignored" {
			continue
		}
		// A VM that is paused takes no request to shut down.
		if g.Running() == maybe.Yes {
			s.do = append(s.do, b.onGuest(g, "shutdown", "Shut down "+b.GuestName(g)+".", fmt.Sprintf("%s shutdown %d --timeout 300", program(g), g.VMID)))
		}
		if g.Config == nil || g.Config.OnBoot != maybe.Yes {
			s.undo = append(s.undo, b.onGuest(g, "start", "Start "+b.GuestName(g)+", which does not start at boot.", fmt.Sprintf("%s start %d", program(g), g.VMID)))
		}
	}
	slices.Reverse(s.do)
	return s
}
