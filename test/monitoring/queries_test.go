package monitoring

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// mayBeEmpty are the alerts that fire only without the exporter or without Ceph, which other queries need.
func mayBeEmpty(name string) bool {
	return name == "PvestackExporterAbsent" || name == "PvestackSourceAbsent" || name == "PvestackCephUnreadable"
}

// views are four Prometheus servers that look at one troubled stack at the same time.
type views struct {
	one, two  *rig.Prometheus // scrape that many replicas
	migrated  *rig.Prometheus // scrapes a replica that sees worker2 on its new host
	migrating *rig.Prometheus // scrapes one replica of each opinion
	lab       *pvetest.Server // as it is before the migration
}

func migrate(c *pvetest.Cluster) { c.Guest(112).Host = "pve3" }

// troubledConfig returns the config of an exporter that reads lab and the sources that stand beside it.
func troubledConfig(lab *pvetest.Server, prod, others string) string {
	// A lower sample age has a migrated guest's pressure looked up sooner.
	return fmt.Sprintf(`
proxmox:
  - {name: lab, urls: %q, token_file: %q, ca_file: %q, max_sample_age: 20s}
%s  - {name: prod, dumps: %q}
`, lab.URL("pve1"), lab.TokenFile, lab.CAFile, others, prod)
}

// troubledSettings misspell a threshold. They also name the runbooks, which
// would otherwise be those of a different exporter in each view.
const troubledSettings = `
groups:
  - name: own
    rules:
      - {record: "setting:pvestack_threshold", labels: {name: storage}, expr: vector(0.9)}
      - {record: "setting:pvestack_runbooks", labels: {url: "https://wiki.example/runbooks"}, expr: vector(1)}
`

func startViews(t *testing.T) views {
	t.Helper()
	backups := pbstest.NewServer(t, pbstest.Healthy())
	migratedLab := serveTroubledLab(t, backups)
	backups.Update(func(s *pbstest.State) { s.Backups = nil }) // the next copy of lab stores them again
	lab := serveTroubledLab(t, backups)
	backups.Update(troubleBackupServer)
	migratedLab.Update(func(s *pvetest.State) { migrate(s.Cluster) })
	others, prod := otherSources(t, backups), filepath.Join(t.TempDir(), "prod.yaml")
	troubledProd(1).write(t, prod)
	replica := func(s *pvetest.Server) string {
		config := rig.WriteFile(t, "config.yml", troubledConfig(s, prod, others)+"accept: [gameservers_none_free:workload=duel]\n")
		e := rig.StartExporter(t, "--config.file="+config, "--collector.disk", "--collector.agent")
		rig.Must(t, os.WriteFile(config, []byte("no_such_key: 1\n"), 0o600))
		rig.Must(t, e.Cmd.Process.Signal(syscall.SIGHUP))
		return e.Address
	}
	a, b, c := replica(lab), replica(lab), replica(migratedLab)

	scraping := func(exporters ...string) *rig.Prometheus {
		const factor = 6 * 3600 // no alert waits more than a few seconds
		return startPrometheusWith(t, troubledSettings, factor, "", exporters...)
	}
	v := views{one: scraping(a), two: scraping(a, b), migrated: scraping(c), migrating: scraping(a, c), lab: lab}
	scraped := map[*rig.Prometheus]int{v.one: 1, v.two: 2, v.migrated: 1, v.migrating: 2}
	for p, replicas := range scraped {
		await(t, p, fmt.Sprintf(`count(pvestack_guest_running{pve_cluster="lab", vmid="112"}) == %d and on () storage:pvestack_storage_usage:ratio`, replicas))
	}
	// Counters that stand still would give 0 even if they were counted twice.
	troubledProd(2).write(t, prod)
	for p, replicas := range scraped {
		await(t, p, fmt.Sprintf(`count(pvestack_gameserver_info{gameserver="arena-2"}) == %d`, replicas))
	}
	troubledProd(3).write(t, prod)
	for _, s := range []*pvetest.Server{lab, migratedLab} {
		s.Update(func(s *pvetest.State) {
			s.Storages[1].Used = 3900 * pvetest.GiB
			for i := range s.Guests {
				s.Guests[i].Traffic *= 2
			}
		})
	}
	return v
}

// answer has a value for each set of labels.
type answer map[string]float64

func (q query) ask(t *testing.T, p *rig.Prometheus, at time.Time) answer {
	t.Helper()
	result, warnings, _, err := p.Query(t.Context(), q.expr, at)
	vector, ok := result.(model.Vector)
	if err != nil || !ok || len(warnings) > 0 {
		t.Fatalf("%s: %v %v\n%s", q, err, warnings, q.expr)
	}
	a := answer{}
	for _, sample := range vector {
		a[sample.Metric.String()] = float64(sample.Value)
	}
	return a
}

// has allows for the servers scraping at different moments, which shifts
// timestamps and the extrapolation of counters. NaN matches nothing.
func (q query) has(a answer, labels string, value float64) bool {
	tolerance := 1e-6
	if strings.Contains(q.expr, "rate(") || strings.Contains(q.expr, "increase(") {
		tolerance = 0.15
	}
	got, ok := a[labels]
	return ok && math.Abs(got-value) <= tolerance*math.Abs(value)
}

// between checks that got is made of the two answers' series, with none lost
// and none added. If they are the same, so is got.
func (q query) between(got, before, after answer) error {
	ok := len(got) >= min(len(before), len(after)) && len(got) <= max(len(before), len(after))
	for labels, value := range got {
		ok = ok && (q.has(before, labels, value) || q.has(after, labels, value))
	}
	for labels := range before {
		_, stays := after[labels]
		_, found := got[labels]
		ok = ok && (found || !stays)
	}
	if !ok {
		return fmt.Errorf("%s:\n got %v\nwant %v\n  or %v", q, got, before, after)
	}
	return nil
}

func TestQueries(t *testing.T) {
	v, queries, started := startViews(t), shippedQueries(t), time.Now()
	t.Logf("%d queries", len(queries))
	// The rules take a few evaluations to settle.
	each := func(t *testing.T, check func(q query, now time.Time) error) {
		t.Helper()
		awaitEach(t, slices.Collect(maps.Values(queries)), func(q query) error { return check(q, time.Now()) })
	}

	t.Run("return data", func(t *testing.T) {
		answered := map[string]bool{} // for any of the choices
		each(t, func(q query, now time.Time) error {
			answered[q.name] = answered[q.name] || len(q.ask(t, v.one, now)) > 0
			if answered[q.name] == mayBeEmpty(q.name) {
				return fmt.Errorf("%s has data: %t", q, answered[q.name])
			}
			return nil
		})
	})
	t.Run("two replicas give the answer of one", func(t *testing.T) {
		each(t, func(q query, now time.Time) error {
			want := q.ask(t, v.one, now)
			return q.between(q.ask(t, v.two, now), want, want)
		})
	})
	t.Run("figures are those of the fixture", func(t *testing.T) { checkFigures(t, v.two, queries) })
	t.Run("a setting turns off each alert", func(t *testing.T) {
		for _, a := range shippedAlerts(t) {
			off := strings.Replace(a.Expr, fmt.Sprintf("setting:pvestack_alert_off{alert=%q}", a.Alert), "vector(1)", 1)
			if left := v.two.Vector(t, off); off == a.Expr || len(left) > 0 {
				t.Errorf("%s cannot be turned off: %v", a.Alert, left)
			}
		}
	})
	t.Run("variables", func(t *testing.T) { checkVariables(t, v.two) })
	t.Run("replicas disagree during a migration", func(t *testing.T) {
		await(t, v.migrating, `count(group by (pve_host) (pvestack_placement_info{node="worker-2"})) == 2`)
		each(t, func(q query, now time.Time) error {
			return q.between(q.ask(t, v.migrating, now), q.ask(t, v.one, now), q.ask(t, v.migrated, now))
		})
	})
	t.Run("a migration leaves no trace", func(t *testing.T) {
		v.lab.Update(func(s *pvetest.State) { migrate(s.Cluster) })
		each(t, func(q query, now time.Time) error {
			want := q.ask(t, v.migrated, now)
			return q.between(q.ask(t, v.two, now), want, want)
		})
	})
	t.Run("a migration splits no line of a graph", func(t *testing.T) { checkGraphs(t, v.two, queries, started) })
	t.Run("a migration and a start are annotations", func(t *testing.T) { checkAnnotations(t, v.two, started) })
	t.Run("rules evaluate", func(t *testing.T) {
		for _, p := range []*rig.Prometheus{v.one, v.two, v.migrated, v.migrating} {
			metrics, err := rig.Get(t.Context(), p.URL+"/metrics")
			rig.Must(t, err)
			failures := regexp.MustCompile(`(?m)^prometheus_(rule_evaluation|template_text_expansion)_failures_total.*$`).FindAllString(metrics, -1)
			if len(failures) == 0 || slices.ContainsFunc(failures, func(line string) bool { return !strings.HasSuffix(line, " 0") }) {
				t.Errorf("failures of rules:\n%s", strings.Join(failures, "\n"))
			}
		}
	})
}

// checkFigures compares the sum of each answer with what the fixture's numbers give on paper.
func checkFigures(t *testing.T, p *rig.Prometheus, queries map[string]query) {
	t.Helper()
	for name, want := range map[string]float64{
		"stack/Parts down/A":                               1 + 8 + 3,         // pair's backup, and all of gone and of dead
		"stack/Hosts not online/A":                         3,                 // lab's pve4, split's pve2 and rest's pve4
		"stack/Guests missing/A":                           2,                 // dns and mail
		"stack/Nodes not Ready/A":                          1,                 // metal
		"stack/If this host were lost/D":                   7,                 // nodes
		"stack/If this host were lost/J":                   1,                 // the workload render
		"proxmox/Guests running/A":                         8,                 // six nodes, db and cache
		"proxmox/Containers' disks/A":                      0.9375,            // cache
		"proxmox/Oversized guests/B":                       3*2 + 3*8,         // the nodes use a quarter of their CPUs, and db half
		"host/Guests/D":                                    2 + 2 + 8 + 4 + 1, // cp1, cp2, worker1, db and cache
		"guest/CPU/B":                                      2,                 // a quarter of 8
		"guest/Snapshots/A 200":                            2,
		"kubernetes/Oversized nodes/A":                     7 * 8,                         // no node's pods request half of its memory
		"proxmox/Memory in use/A":                          (32 + 48 + 64) / 384.0,        // GiB
		"proxmox/Storage in use/A":                         0.2 + 0.2 + 0.975 + 0.25,      // local twice, nas and pbs once
		"kubernetes/CPU requested/A":                       (3 + 6.5 + 3.5 + 4) / 56,      // web, arena-0, batch, render
		"kubernetes/Most free CPU/A":                       3.5,                           // worker-3; the emptier take no pods
		"node/Neighbours by CPU/A":                         0.5 + 0.5 + 2 + 2 + 0.75,      // cp1, cp2, worker1, db and cache on lab's pve1
		"node/CPU of its host/A":                           1 / 8.0,                       // not pair's pve1
		"kubernetes/Warnings about nodes/A":                2,                             // from 1 to 3
		"gameservers/No free server/A":                     2,                             // arena and duel
		"gameservers/Players by host/B":                    5,                             // duel-0
		"gameservers/Sets/A":                               2,                             // 3 wanted, 1 ready
		"gameservers/Time to Ready/A":                      300 + 0.9*300,                 // arena-2, in the bucket from 300 to 600 s
		"gameservers/Sets/G":                               1,                             // arena-1 crashed
		"pve_cluster:pvestack_storage_capacity_bytes:sum":  (4300 + 2*4096) * pvetest.GiB, // with rest's and uneven's
		"pve_cluster:pvestack_host_cpu_capacity_cores:sum": 3*16 + 8*4,                    // lab, pair, rest and uneven
		"kube_cluster:pvestack_possible_hosts:count":       4 + 1,                         // lab's, for prod's seven nodes; and edge's one
	} {
		q, known := queries[name]
		if !known {
			t.Fatalf("there is no query %s", name)
		}
		rig.Eventually(t, soon, func() error {
			var total float64
			for _, value := range q.ask(t, p, time.Now()) {
				total += value
			}
			if !q.has(answer{name: total}, name, want) {
				return fmt.Errorf("%s adds up to %v, want %v", name, total, want)
			}
			return nil
		})
	}
}
