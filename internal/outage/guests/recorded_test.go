package guests_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

type simulated struct {
	ID                 string
	Hosts, Maintenance []string
	Before, After      map[string]struct{ Host, State string }
	Files              map[string]string
	Event              struct {
		Kind  string
		Hosts []string
	}
}

func (s *simulated) cluster(t *testing.T) *guests.Cluster {
	t.Helper()
	c := hosts(s.Hosts...)
	for _, name := range s.Maintenance {
		c.Host(name).Maintenance = true
	}
	for sid, before := range s.Before {
		kind, id, _ := strings.Cut(sid, ":")
		vmid, _ := proxmox.ParseVMID(id)
		g := vm(vmid, before.Host)
		if kind == "ct" {
			g = container(vmid, before.Host)
		}
		g.HA = before.State
		if before.State != "started" {
			g.State = "stopped"
		}
		c.Guests = append(c.Guests, sized(1, g))
	}
	return guests.NewCluster(readFiles(t, c, s.Files))
}

func TestAgreesWithTheHASimulator(t *testing.T) {
	data, err := os.ReadFile("testdata/outcomes.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for line := range bytes.Lines(data) {
		var s simulated
		if err := json.Unmarshal(line, &s); err != nil {
			t.Fatal(err)
		}
		count++
		c, loss := s.cluster(t), s.Event.Kind == "fail"
		got := c.HostsAfter(loss, s.Event.Hosts)
		for sid, after := range s.After {
			if got[sid] != after.Host {
				t.Errorf("%s: %s is on %s, want %s", s.ID, sid, got[sid], after.Host)
			}
		}

		// The outcome names each running guest that moves, and each that should and does not.
		o := c.Loss(s.Event.Hosts, false)
		if !loss {
			o = c.Maintenance(s.Event.Hosts[0], guests.Options{})
		}
		fates, want := map[string]string{}, map[string]string{}
		for _, r := range slices.Concat(o.Results, o.Others) {
			fates[r.Guest.SID()] = string(r.Fate) + " " + r.Target
		}
		for sid, before := range s.Before {
			after, affected := s.After[sid], slices.Contains(s.Event.Hosts, before.Host)
			switch {
			case before.State != "started" || after.Host == before.Host && !affected:
				continue
			case after.Host == before.Host:
				want[sid] = "stuck "
			case loss && affected || strings.HasPrefix(sid, "ct:"):
				want[sid] = "restarts " + after.Host
			default:
				want[sid] = "migrates " + after.Host
			}
		}
		if diff := cmp.Diff(want, fates); diff != "" {
			t.Errorf("%s: -simulator +ours:\n%s", s.ID, diff)
		}
	}
	if count != 120 {
		t.Errorf("read %d outcomes", count)
	}
}

type migrations struct {
	Files map[string]string
	Cases []struct {
		About, Kind, Host, Target, Config string
		VMID                              int
		Accepted                          map[string]bool
	}
}

// cluster has every guest of the recording, running or stopped.
func (m *migrations) cluster(t *testing.T, state string) *proxmox.Cluster {
	t.Helper()
	c, files := hosts("pve1", "pve2", "pve3"), maps.Clone(m.Files)
	c.Guests = []pvetest.Guest{vm(102, "pve2"), vm(105, "pve3")}
	for _, each := range m.Cases {
		g := pvetest.Guest{VMID: each.VMID, Kind: each.Kind, Host: each.Host, State: state, CPUs: 2, Memory: gib}
		if strings.Contains(each.Config, "template: 1") {
			g.Template, g.State = true, "stopped"
		}
		c.Guests = append(c.Guests, g)
		files[fmt.Sprintf("nodes/%s/%s/%d.conf", each.Host, strings.Replace(each.Kind, "qemu", "qemu-server", 1), each.VMID)] = each.Config
	}
	return readFiles(t, c, files)
}

func TestAgreesWithRealMigrationChecks(t *testing.T) {
	var m migrations
	data, err := os.ReadFile("testdata/migrations.json")
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	if err != nil || len(m.Cases) == 0 {
		t.Fatal(err)
	}
	// Proxmox queues this one, and HA then moves the guest back.
	const undoneByHA = 106
	for _, state := range []string{"running", "stopped"} {
		pve := m.cluster(t, state)
		c := guests.NewCluster(pve)
		for _, each := range m.Cases {
			// We never give --force, so only the answers without it count.
			var accepted []string
			tried := false
			for options, ok := range each.Accepted {
				if strings.HasPrefix(options, "stopped") == (state == "stopped") && !strings.Contains(options, "--force") {
					tried = true
					if ok && each.VMID != undoneByHA {
						accepted = append(accepted, strings.TrimPrefix(options, "stopped"))
					}
				}
			}
			if !tried {
				continue
			}
			r := c.CanMove(pve.Guest(each.VMID), each.Target, guests.Options{CopyDisks: true})
			_, options, _ := strings.Cut(command(r, r.Target), each.Target)
			if r.Fate == guests.Unknown || r.Moves() != (len(accepted) > 0) || r.Moves() && !slices.Contains(accepted, strings.TrimSpace(options)) {
				t.Errorf("%s, %s: %s %q %s; Proxmox accepts %q", each.About, state, r.Fate, command(r, r.Target), why(r), accepted)
			}
		}
	}
}
