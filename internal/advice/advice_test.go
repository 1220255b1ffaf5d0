package advice_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// crowded has cp1 and cp2 on a, and cp3 on b. They are the guests 101 to 103.
func crowded(sizes ...int64) *lab {
	l := newLab(sizes...)
	l.node("cp1", "a", 4)
	l.node("cp2", "a", 4)
	l.node("cp3", "b", 4)
	return l
}

func (l *lab) underHA(vmids ...int) {
	for _, vmid := range vmids {
		l.Guest(vmid).HA = "started"
	}
}

func (l *lab) rule(kind, id string, settings ...string) {
	rule := pvetest.HARule{Kind: kind, ID: id, Settings: map[string]string{}}
	for pair := range slices.Chunk(settings, 2) {
		rule.Settings[pair[0]] = pair[1]
	}
	l.HA.Rules = append(l.HA.Rules, rule)
}

// leftOf writes the kind of each harm that is left, and why.
func leftOf(a *advice.Advice) string {
	var left []string
	for _, h := range a.Left {
		why := []string{"not searched", "the host", "one guest", "too few hosts", "immovable", "blocked"}[h.Limit]
		switch b := h.Block; {
		case b == nil:
		case b.Restart != nil:
			why = "its restart"
		case b.ShortBytes() > 0:
			why = fmt.Sprint(b.ShortBytes()/gib, " GiB on ", b.To)
		default:
			why = string(b.Result.Reason)
		}
		left = append(left, fmt.Sprintf("%s: %s", h.Cause.Key().Kind, why))
	}
	return strings.Join(slices.Compact(left), ", ")
}

func TestMoves(t *testing.T) {
	for name, c := range map[string]struct {
		sizes       []int64
		change      func(*lab)
		options     advice.Options
		moves, left string
	}{
		"a safe stack is not balanced": {change: func(l *lab) {
			l.Migrate(102, "c")
			l.guest("large", "a", 50)
		}},
		"to the most room": {sizes: []int64{64, 64, 32, 48}, moves: "cp1>d"},
		"live before a restart": {
			change: func(l *lab) {
				asContainer(l.Guest(101))
				l.nodes[0].System.SystemUUID = "" // so it is matched by its name
			},
			moves: "cp2>c",
		},
		"less to copy": {
			change: func(l *lab) {
				withLocalDisk(l.Guest(101), 200)
				withLocalDisk(l.Guest(102), 20)
			},
			options: advice.Options{CopyDisks: true}, moves: "cp2>c",
		},
		"no copy unless it is allowed": {
			change: func(l *lab) {
				withLocalDisk(l.Guest(101), 20)
				withDevice(l.Guest(102))
			},
			left: "loss_control_plane: local_disk",
		},
		"another guest makes room first": {
			sizes: []int64{8, 64, 10}, change: func(l *lab) { l.guest("other", "c", 8) }, moves: "other>b cp1>c",
		},
		"no room": {
			sizes: []int64{64, 64, 9}, change: func(l *lab) { withDevice(l.guest("other", "c", 8)) }, left: "loss_control_plane: 3 GiB on c",
		},
		"not to a host in maintenance": {
			change: func(l *lab) {
				l.underHA(103)
				l.Host("c").Maintenance = true
			},
			left: "loss_control_plane: memory",
		},
		"no new harm on the target": {
			change: func(l *lab) {
				l.node("w", "c", 4)
				l.deploy("web", "cp1", "w")
			},
			moves: "cp2>c",
		},
		"a harm that stays is not spread to a safe host": {
			change: func(l *lab) { l.deploy("web", "cp1", "cp1") }, moves: "cp2>c", left: "loss_workload: one guest",
		},
		"a container that is all of a workload does not restart": {
			change: func(l *lab) {
				asContainer(l.Guest(101))
				l.nodes[0].System.SystemUUID = ""
				withDevice(l.Guest(102))
				l.deploy("web", "cp1", "cp1")
				l.node("w", "c", 4)
				l.deploy("api", "w", "w")
			},
			left: "loss_control_plane: its restart, loss_workload: one guest",
		},
		"two hosts":                      {sizes: []int64{64, 64}, left: "loss_quorum: the host, loss_control_plane: too few hosts, loss_quorum: the host"},
		"an accepted harm needs no move": {options: advice.Options{Terms: outage.Terms{Accept: []outage.Key{{Kind: "loss_control_plane"}}}}},
		"HA would move it back": {
			change: func(l *lab) {
				l.underHA(101)
				l.rule("node-affinity", "stay", "resources", "vm:101", "nodes", "a")
			},
			moves: "cp2>c",
		},
		"HA takes along what it keeps together": {
			change: func(l *lab) {
				withDevice(l.Guest(102))
				l.guest("proxy", "a", 2)
				l.underHA(101, 104)
				l.rule("resource-affinity", "pair", "resources", "vm:101,vm:104", "affinity", "positive")
			},
			moves: "cp1>c proxy>c",
		},
		"what HA keeps apart leaves first": {
			change: func(l *lab) {
				withDevice(l.Guest(102))
				withDevice(l.Guest(103))
				l.guest("rival", "c", 2)
				l.underHA(101, 104)
				l.rule("resource-affinity", "rivals", "resources", "vm:101,vm:104", "affinity", "negative")
			},
			moves: "rival>b cp1>c",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.sizes == nil {
				c.sizes = []int64{64, 64, 64}
			}
			l := crowded(c.sizes...)
			if c.change != nil {
				c.change(l)
			}
			a := advise(t, l.snapshot(t), c.options)
			if movesOf(a) != c.moves || leftOf(a) != c.left || a.CutShort {
				t.Errorf("got %q, which leaves %q; want %q and %q", movesOf(a), leftOf(a), c.moves, c.left)
			}
			if (a.Possible == maybe.No) != (c.left != "") {
				t.Errorf("possible is %v", a.Possible)
			}
		})
	}
}

func TestASwapSaysWhichStepDoesANewHarm(t *testing.T) {
	l := newLab(64, 64, 4)
	for _, name := range []string{"w1", "w2"} {
		l.node(name, "a", 4)
	}
	l.node("w3", "b", 4)
	withDevice(l.node("w4", "c", 4))
	withDevice(l.Guest(101))
	l.deploy("web", "w1", "w2")
	l.deploy("api", "w2", "w3")
	a := advise(t, l.snapshot(t), advice.Options{})
	if a.Possible != maybe.Yes || len(a.Moves) != 2 || !a.Moves[0].Exposes || a.Moves[1].Exposes {
		t.Errorf("got %v and %+v", a.Possible, a.Moves)
	}
}

func TestAGapMakesTheAdviceUnknown(t *testing.T) {
	l := crowded(64, 64, 64)
	l.deploy("web", "cp1", "cp3")
	snapshot := l.snapshot(t)
	k := snapshot.Kubernetes[0]
	k.Parts = k.Parts[:2]
	k.Scheduling.Budgets = nil
	if a := advise(t, snapshot, advice.Options{}); a.Possible != maybe.Unknown || len(a.Moves) != 1 {
		t.Errorf("without budgets, got %v and %q", a.Possible, movesOf(a))
	}

	// It is not known that the members cannot move, so the harm that stays is no certain no.
	snapshot = crowded(64, 64, 64).snapshot(t)
	snapshot.Proxmox[0].Cluster.Host("c").Stats.MemoryUsed = maybe.Float{}
	if a := advise(t, snapshot, advice.Options{}); a.Possible != maybe.Unknown || len(a.Moves) != 0 {
		t.Errorf("without the free memory of c, got %v and %q", a.Possible, movesOf(a))
	}
}

func TestAZoneLabelThatNamesAHostFollowsItsNode(t *testing.T) {
	for zone, want := range map[string]string{"a": "c", "rack-1": "rack-1", "": ""} {
		l := crowded(64, 64, 64)
		l.nodes[0].Zone = zone
		l.nodes[0].Labels = kube.NewLabels(map[string]string{kube.ZoneLabel: zone})
		node := advise(t, l.snapshot(t), advice.Options{}).After.Kubernetes[0].Node("cp1")
		if label, _ := node.Labels.Get(kube.ZoneLabel); node.Zone != want || label != want {
			t.Errorf("the zone %q became %q with the label %q, want %q", zone, node.Zone, label, want)
		}
	}
}

func TestRules(t *testing.T) {
	const eachAtHome = "home-101 map[c:0], home-102 map[a:0], home-103 map[b:0]"
	for name, c := range map[string]struct {
		hosts  int
		change func(*lab)
		want   string
	}{
		"with a spare host, all members are kept apart": {hosts: 4, want: "apart-101-102-103 map[]"},
		"without one, that would leave a member stuck":  {hosts: 3, want: eachAtHome},
		"no guest is HA's": {hosts: 4, change: func(l *lab) {
			for i := range l.Guests {
				l.Guests[i].HA = ""
			}
		}},
		"one is not HA's": {hosts: 4, change: func(l *lab) { l.Guest(103).HA = "" }, want: "home-101 map[c:0], home-102 map[a:0]"},
		"a rule with priorities goes with no other": {
			hosts: 4, want: "home-101 map[c:0], home-102 map[a:0]",
			change: func(l *lab) { l.rule("node-affinity", "third", "resources", "vm:103", "nodes", "b:2,d:1") },
		},
		"the groups of PVE 8": {hosts: 4, change: func(l *lab) { l.rule("group", "old", "nodes", "a") }},
	} {
		t.Run(name, func(t *testing.T) {
			l := crowded(slices.Repeat([]int64{64}, c.hosts)...)
			l.underHA(101, 102, 103)
			if c.change != nil {
				c.change(l)
			}
			var got []string
			for _, r := range advise(t, l.snapshot(t), advice.Options{}).Rules {
				got = append(got, fmt.Sprint(r.ID, " ", r.Hosts))
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWhatIf(t *testing.T) {
	ask := func(l *lab, w advice.WhatIf) *advice.Advice {
		return advise(t, l.snapshot(t), advice.Options{WhatIf: w})
	}
	vm := func(cores, size float64) advice.WhatIf {
		return advice.WhatIf{AddVMs: []advice.VM{{Cores: cores, MemoryBytes: size * gib}}}
	}
	t.Run("a third host gives quorum and takes a member", func(t *testing.T) {
		a := ask(crowded(64, 64), advice.WhatIf{AddHosts: []string{"a"}})
		if a.Possible != maybe.Yes || movesOf(a) != "cp1>new-1" || a.Hosts[2].Before != nil {
			t.Errorf("got %v and %q", a.Possible, movesOf(a))
		}
	})
	t.Run("one of four hosts can go", func(t *testing.T) {
		a := ask(crowded(64, 64, 64, 32), advice.WhatIf{RemoveHosts: []string{"a", "lab/a"}})
		if a.Possible != maybe.Yes || movesOf(a) != "cp1>c cp2>d" || a.Hosts[0].After != nil {
			t.Errorf("got %v and %q", a.Possible, movesOf(a))
		}
	})
	t.Run("one of three cannot", func(t *testing.T) {
		a := ask(crowded(64, 64, 64), advice.WhatIf{RemoveHosts: []string{"b"}})
		if a.Possible != maybe.No || len(a.Moves) != 1 || !strings.Contains(leftOf(a), "loss_quorum") {
			t.Errorf("got %v and %q, which leaves %q", a.Possible, movesOf(a), leftOf(a))
		}
	})
	t.Run("a guest that cannot leave keeps its host", func(t *testing.T) {
		l := crowded(64, 64, 64, 64)
		withDevice(l.Guest(102))
		a := ask(l, advice.WhatIf{RemoveHosts: []string{"a"}})
		if a.Possible != maybe.No || len(a.Moves) > 0 || len(a.Unplaced) != 1 || a.Unplaced[0].Guest.Name != "cp2" {
			t.Errorf("got %v, %q and %+v", a.Possible, movesOf(a), a.Unplaced)
		}
	})
	t.Run("a host that is a node is not just gone", func(t *testing.T) {
		l := crowded(64, 64, 64, 64)
		l.nodes = append(l.nodes, &kube.NodeRecord{Name: "d", System: kube.System{KernelVersion: "6.14.8-2-pve"}})
		if a := ask(l, advice.WhatIf{RemoveHosts: []string{"d"}}); a.Possible != maybe.Unknown || len(a.Duties) != 1 || a.Duties[0].Node != "d" {
			t.Errorf("got %v and %+v", a.Possible, a.Duties)
		}
	})
	t.Run("nor is one with OSDs", func(t *testing.T) {
		snapshot := crowded(64, 64, 64, 64).snapshot(t)
		snapshot.Proxmox[0].Cluster.Ceph.Layout = &proxmox.CephLayout{OSDs: []*proxmox.OSD{{Host: "d"}}}
		a := advise(t, snapshot, advice.Options{WhatIf: advice.WhatIf{RemoveHosts: []string{"d"}}})
		if a.Possible != maybe.Unknown || len(a.Duties) != 1 || !a.Duties[0].Ceph {
			t.Errorf("got %v and %+v", a.Possible, a.Duties)
		}
	})
	t.Run("a VM goes where most room is left", func(t *testing.T) {
		a := ask(crowded(48, 64, 62), vm(4, 16))
		if a.Possible != maybe.Yes || len(a.NewVMs) != 1 || a.NewVMs[0].Host != "b" || a.NewVMs[0].FreeBytes != 44*gib {
			t.Errorf("got %v and %+v", a.Possible, a.NewVMs)
		}
	})
	t.Run("a guest makes room for it", func(t *testing.T) {
		l := crowded(16, 64, 16)
		l.guest("other", "b", 8)
		if a := ask(l, vm(4, 58)); len(a.Moves) != 2 || len(a.NewVMs) != 1 || a.NewVMs[0].Host != "b" {
			t.Errorf("got %q and %+v", movesOf(a), a.NewVMs)
		}
	})
	t.Run("it is too large", func(t *testing.T) {
		a := ask(crowded(64, 64, 64), vm(4, 100))
		if a.Possible != maybe.No || len(a.Unplaced) != 1 || a.Unplaced[0].Block.ShortBytes() < 36*gib {
			t.Errorf("with 100 GiB, got %v and %+v", a.Possible, a.Unplaced)
		}
		if a := ask(crowded(64, 64, 64), vm(17, 1)); a.Possible != maybe.No || len(a.Unplaced) != 1 {
			t.Errorf("with 17 cores, got %v and %+v", a.Possible, a.Unplaced)
		}
	})
	for want, w := range map[string]advice.WhatIf{
		"give one of: a, b":      {AddHosts: []string{"x"}},
		"no host that is online": {RemoveHosts: []string{"a", "b"}},
		"at most 100":            {AddHosts: slices.Repeat([]string{"a"}, 101)},
	} {
		_, err := advice.New(t.Context(), outage.New(crowded(64, 64).snapshot(t)), advice.Options{WhatIf: w})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASearchThatIsCutShortSaysSoAndDoesNoHarm(t *testing.T) {
	snapshot := largeLab(6, 60, 200).snapshot(t)
	options := advice.Options{Effort: 0.01}
	a := advise(t, snapshot, options)
	if !a.CutShort || a.Possible != maybe.Unknown || len(a.Moves) == 0 {
		t.Fatalf("cut short is %t, possible is %v, and there are %d moves", a.CutShort, a.Possible, len(a.Moves))
	}
	before := map[string]bool{}
	for _, h := range a.Hosts {
		for _, c := range h.Before.Harms() {
			before[fmt.Sprint(c.Key().Kind, c.Key().Workload, c.Key().Budget)] = true
		}
	}
	for _, h := range a.Left {
		if key := h.Cause.Key(); !before[fmt.Sprint(key.Kind, key.Workload, key.Budget)] {
			t.Errorf("%+v is new", key)
		}
	}
	if len(a.Left) >= len(before) {
		t.Errorf("%d of %d harms are left", len(a.Left), len(before))
	}
	if again := advise(t, snapshot, options); movesOf(again) != movesOf(a) {
		t.Errorf("got %q, and then %q", movesOf(a), movesOf(again))
	}
}

func TestTheSearchEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	last := 0
	_, err := advice.New(ctx, outage.New(largeLab(6, 60, 200).snapshot(t)), advice.Options{Progress: func(placements int) {
		if last = placements; placements == 5 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || last > 20 {
		t.Errorf("got %v after %d placements", err, last)
	}
}
