package api

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// callsInAnHour returns the paths that are asked for in an hour with a scrape every 30 s.
func callsInAnHour(t *testing.T, c *pvetest.Cluster, enabled func(collector string) bool) []string {
	t.Helper()
	server := pvetest.NewServer(t, c)
	s := newStepper(t, server, time.Now(), enabled)
	const warmUp, steps = 2, 120
	for step := range warmUp + steps {
		if step == warmUp {
			server.Calls()
		}
		s.step(30 * time.Second)
	}
	if s.failures > 0 {
		t.Fatalf("%d lookups failed", s.failures)
	}
	return server.Calls()
}

// The docs round up, by at most a tenth.
func TestCallsAnHourAreAsDocumented(t *testing.T) {
	t.Parallel()
	docs, err := os.ReadFile("../../../docs/proxmox.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := func(row string, calls []string, counts func(path string) bool) {
		t.Helper()
		n := len(slices.DeleteFunc(slices.Clone(calls), func(path string) bool { return !counts(path) }))
		match := regexp.MustCompile(`\| ` + regexp.QuoteMeta(row) + `[^|]*\| ([\d,]+) \|`).FindSubmatch(docs)
		if match == nil {
			t.Errorf("docs/proxmox.md has no row %q; it would say %d", row, n)
		} else if said, _ := strconv.Atoi(strings.ReplaceAll(string(match[1]), ",", "")); n > said || 10*said > 11*n {
			t.Errorf("%s: docs/proxmox.md says %d, and %d were counted", row, said, n)
		}
	}
	all := func(string) bool { return true }

	alone := pvetest.Large(1, 50)
	alone.Name = ""
	documented("A standalone host", callsInAnHour(t, alone, collector.OnByDefault), all)

	cluster := pvetest.Large(3, 150)
	cluster.Health = pvetest.Health{Ceph: pvetest.NewCeph("pve00", "pve01", "pve02"), Agents: map[int][]pvetest.Filesystem{}}
	for i := range cluster.Guests {
		cluster.Guests[i].Config, cluster.Health.Agents[cluster.Guests[i].VMID] = map[string]string{"agent": "1"}, nil
	}
	calls := callsInAnHour(t, cluster, all)
	isAgent := func(path string) bool { return strings.Contains(path, "/agent/") }
	onPeer := func(path string) bool {
		return strings.HasPrefix(path, fmt.Sprint("/nodes/", cluster.Hosts[1].Name, "/"))
	}
	documented("A cluster member", calls, func(path string) bool { return onPeer(path) && !isAgent(path) })
	documented("The endpoint", calls, func(path string) bool { return !isAgent(path) })
	documented("Share of `system`", calls, func(path string) bool {
		return onPeer(path) && regexp.MustCompile(`/(apt|certificates|services|time|disks)`).MatchString(path)
	})
	documented("Share of `ceph`", calls, func(path string) bool { return strings.Contains(path, "/ceph/") })
	documented("Extra for `agent`", calls, func(path string) bool { return onPeer(path) && isAgent(path) })
}

func TestDeadAgentIsAskedLessOften(t *testing.T) {
	t.Parallel()
	c := pvetest.Large(1, 1)
	c.Guests[0].Config = map[string]string{"agent": "1"}
	calls := callsInAnHour(t, c, func(name string) bool { return name == "agent" })
	if n := len(slices.DeleteFunc(calls, func(path string) bool { return !strings.Contains(path, "/agent/") })); n < 1 || n > 3 {
		t.Errorf("it was asked %d times in six rounds", n)
	}
}
