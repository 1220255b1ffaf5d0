package check_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// gameCase starts on a case's dump, with each old text replaced by the new one that follows it.
func gameCase(t *testing.T, name string, oldNew ...string) *stacktest.Exporter {
	t.Helper()
	data, err := os.ReadFile("testdata/games/" + name + "/dump.json")
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(string(data), oldNew[i]) {
			t.Fatalf("the dump has no %s", oldNew[i])
		}
	}
	files := stacktest.Files(map[string]string{
		"dump.json":    strings.NewReplacer(oldNew...).Replace(string(data)),
		"budgets.json": `{"apiVersion": "policy/v1", "kind": "PodDisruptionBudgetList", "items": []}`,
	})
	return stacktest.Start(t, &config.Config{
		Proxmox:    []config.Proxmox{{Dir: "testdata/games/agones-allocated/pve", MaxSampleAge: new(config.Duration(0))}},
		Kubernetes: []config.Kubernetes{{Dumps: config.List{"dump.json", "budgets.json"}, FS: files}},
	})
}

// gameFindings returns those about game servers, as "check message fix".
func gameFindings(findings []check.Finding) string {
	var lines []string
	for _, f := range findings {
		if strings.Contains(f.Check, "gameservers") || f.Check == check.LossUnknown {
			lines = append(lines, fmt.Sprintf("%s %s %s", f.Check, f.Message, f.Fix))
		}
	}
	return strings.Join(lines, "\n")
}

func wantGameFindings(t *testing.T, findings []check.Finding, want string) {
	t.Helper()
	if got := gameFindings(findings); !strings.HasPrefix(got, want) || strings.Count(got, "\n") != strings.Count(want, "\n") || want == "" && got != "" {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAgonesServersDecideTheVerdict(t *testing.T) {
	const (
		allocated = `"state": "Allocated"`
		occupied  = `placement_occupied_gameservers{pve_host="a",system="agones"} `
		players   = "\n" + `placement_players{pve_host="a"} `
		unknown   = "loss_unknown Whether players are on 1 Agones server on a is not known. "
		notRead   = "loss_unknown Not checked: whether game servers have players. Kubernetes source kubernetes has no agones_gameservers"
		budget    = `{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "agones-gameserver-safe-to-evict-false", "namespace": "default"},
			"spec": {"maxUnavailable": "0%", "selector": {"matchLabels": {"agones.dev/safe-to-evict": "false"}}},
			"status": {"currentHealthy": 1, "desiredHealthy": 1, "disruptionsAllowed": 0, "expectedPods": 1}},`
	)
	for name, c := range map[string]struct {
		change          []string
		safe            maybe.Bool
		finding, series string
	}{
		"Allocated": {
			nil, maybe.No, "loss_gameservers Losing a drops the players of 1 occupied Agones server. " +
				"Wait until no Agones server there is in state Allocated or Reserved.",
			occupied + "1" + players + "absent",
		},
		"Reserved": {[]string{allocated, `"state": "Reserved"`}, maybe.No, "loss_gameservers", occupied + "1"},
		"counted": {
			[]string{allocated, allocated + `, "counters": {"players": {"count": 12}}`},
			maybe.No, "loss_gameservers Losing a drops 12 players of 1 occupied",
			occupied + "1" + players + "12",
		},
		"idle": {[]string{allocated, `"state": "Ready", "lists": {"players": {}}`}, maybe.Yes, "", occupied + "0" + players + "0"},
		"idle, under Agones' budget": {
			[]string{allocated, `"state": "Ready"`, `"agones.dev/role"`, `"agones.dev/safe-to-evict": "false", "agones.dev/role"`, `"items": [`, `"items": [` + budget},
			maybe.Yes, "", occupied + "0",
		},
		"Ready with players": {[]string{allocated, `"state": "Ready", "players": {"count": 1}`}, maybe.No, "loss_gameservers Losing a drops 1 player of", occupied + "1"},
		"failed with a stale count": {
			[]string{allocated, `"state": "Unhealthy", "players": {"count": 4}`}, maybe.Yes, "", occupied + "0" + players + "0",
		},
		"the status names no node": {[]string{allocated, allocated + `, "nodeName": ""}, "x": {"y": 1`}, maybe.No, "loss_gameservers", occupied + "1"},
		"not in the dump": {
			[]string{`"agones.dev/v1"`, `"other.example/v1"`},
			maybe.Unknown, notRead,
			occupied + "absent",
		},
		"only the other system is in the dump": {[]string{`"agones.dev/v1"`, `"game.kruise.io/v1alpha1"`}, maybe.Unknown, notRead, occupied + "absent"},
		"unreadable":                           {[]string{allocated, `"state": 7`}, maybe.Unknown, unknown + "Their objects are missing", occupied + "absent"},
		"a later state":                        {[]string{allocated, `"state": "Migrating"`}, maybe.Unknown, unknown, occupied + "absent"},
	} {
		t.Run(name, func(t *testing.T) {
			e := gameCase(t, "agones-allocated", c.change...)
			e.Scrape(t).Want(t, c.series)
			snapshot := e.Sources.Snapshot(t.Context(), e.Collectors.Needs())
			model := outage.New(snapshot)
			for host, want := range map[string]maybe.Bool{"a": c.safe, "b": maybe.Yes} {
				target, err := outage.Find(snapshot, host)
				if err != nil {
					t.Fatal(err)
				}
				outcome := model.Assess(outage.Scenario{Hosts: []outage.Target{target}})
				findings := check.Outcome(outage.New(snapshot), check.Options{Enabled: collector.OnByDefault}, outcome)
				if got := outcome.Safe(); got != want {
					t.Errorf("%s: got %v, want %v: %+v", host, got.Float(), want.Float(), findings)
				}
				if host == "a" {
					wantGameFindings(t, findings, c.finding)
				}
			}
		})
	}
}

func TestSetWithNoFreeServer(t *testing.T) {
	const (
		set, fleet = "no-free-game-server", "agones-allocated"
		leaving    = `"WaitToBeDeleted"`
		allocated  = `"state": "Allocated"`
		fleetOf    = `"items": [{"apiVersion": "agones.dev/v1", "kind": "Fleet", "metadata": {"name": "duel", "namespace": "default"}, "spec": {"replicas": %d}},`
	)
	for name, c := range map[string]struct {
		dump   string
		change []string
		want   string
	}{
		"all are leaving":          {set, nil, "gameservers_none_free GameServerSet default/g has no free game server: none is in state Ready with ops state None."},
		"all are Allocated":        {set, []string{leaving, `"Allocated"`}, "gameservers_none_free"},
		"idle, and not Ready":      {set, []string{leaving, `"None"`, `"currentState": "Ready"`, `"currentState": "Updating"`}, "gameservers_none_free"},
		"idle":                     {set, []string{leaving, `"None"`}, ""},
		"the game's own ops state": {set, []string{leaving, `"Lobby"`}, ""},
		"a set scaled to 0":        {set, []string{`"replicas": 3`, `"replicas": 0`}, ""},
		"servers are not known":    {set, []string{`"kind": "GameServer"`, `"kind": "Other"`}, ""},

		"a fleet is full":     {fleet, []string{`"items": [`, fmt.Sprintf(fleetOf, 1)}, "gameservers_none_free Fleet default/duel has no free game server: none is in state Ready."},
		"a fleet scaled to 0": {fleet, []string{`"items": [`, fmt.Sprintf(fleetOf, 0)}, ""},
		"a Ready server":      {fleet, []string{allocated, `"state": "Ready"`}, ""},
		"of no fleet":         {fleet, []string{`"agones.dev/fleet"`, `"other"`}, ""},
		"failed, of no fleet": {
			fleet,
			[]string{`"agones.dev/fleet"`, `"other"`, allocated, `"state": "Error"`},
			"gameservers_crashed Namespace default has 1 crashed game server. Look for state Error or Unhealthy in kubectl get gameservers.agones.dev -n default",
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := gameCase(t, c.dump, c.change...)
			snapshot := e.Sources.Snapshot(t.Context(), e.Collectors.Needs())
			wantGameFindings(t, findingsOf(snapshot, check.Options{Enabled: collector.OnByDefault}), c.want)
			others := func(name string) bool { return !slices.Contains([]string{"agones", "gameserver"}, name) }
			wantGameFindings(t, findingsOf(snapshot, check.Options{Enabled: others}), "")
		})
	}
}
