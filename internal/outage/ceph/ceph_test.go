package ceph_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/api"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// options reads only what the package says that it needs.
func options() proxmox.Options {
	return proxmox.Options{Parts: []string{proxmox.PartStatus, proxmox.PartStorage, proxmox.PartStorageConfig, proxmox.PartCeph}, Logger: slog.New(slog.DiscardHandler), Now: time.Now}
}

// read goes through the API's reader, since a wrong yes can come from there as well.
func read(t *testing.T, server *pvetest.Server, endpoint string) *proxmox.Cluster {
	t.Helper()
	u, _ := url.Parse(server.URL(endpoint))
	source, err := api.New(api.Access{URLs: []*url.URL{u}, Token: pvetest.Token, CAFile: server.CAFile}, options(), nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { source.Run(ctx) })
	for source.Progress() != (health.Progress{Tried: true}) && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	snapshot := source.Snapshot(ctx)
	if snapshot.Cluster == nil {
		t.Fatalf("not read: %v", snapshot.Parts.Failure(proxmox.PartStatus))
	}
	return snapshot.Cluster
}

// lab has Ceph on pve1 to pve3, and none on pve4.
func lab() *pvetest.Cluster {
	c := pvetest.Small()
	c.Hosts = append(c.Hosts, pvetest.Host{Name: "pve4"})
	c.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3")
	return c
}

func TestAssess(t *testing.T) {
	groups := func(state string) func(*pvetest.Cluster, *pvetest.Ceph) {
		return func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.Groups = map[string]int{"active+clean": 31, state: 1} }
	}
	pve3Offline := func(c *pvetest.Cluster, _ *pvetest.Ceph) { c.Host("pve3").Offline = true }
	for name, test := range map[string]struct {
		change  func(*pvetest.Cluster, *pvetest.Ceph)
		hosts   string
		want    maybe.Bool
		reasons []string // the start of each, as "kind: clause; fix"
	}{
		"noout is only a warning": {func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.NoOut = true }, "pve1", maybe.Yes, nil},
		"a scrub is clean":        {groups("active+clean+scrubbing+deep"), "pve1", maybe.Yes, nil},
		"backfill":                {groups("active+remapped+backfilling"), "pve1", maybe.No, []string{"groups: 1 of Ceph's 32 placement groups is not clean (1 active+remapped+backfilling); Bring back"}},
		"clean, but off its rule": {groups("active+clean+remapped"), "pve1", maybe.No, []string{"groups"}},
		"clean, but damaged":      {groups("active+clean+inconsistent"), "pve1", maybe.No, []string{"groups"}},
		"clean, but stale":        {groups("stale+active+clean"), "pve1", maybe.No, []string{"groups"}},
		"a host without daemons":  {pve3Offline, "pve4", maybe.Yes, nil},
		"the host that is down":   {pve3Offline, "pve3", maybe.Yes, nil},
		"another host is down": {pve3Offline, "pve1", maybe.No, []string{
			"groups", "monitors: 1 of Ceph's 3 monitors would be left, which is no majority; Bring back mon.pve3 first",
		}},
		"two hosts": {nil, "pve1 pve2", maybe.No, []string{
			"monitors", "min_size: Ceph pool vms can be left with 1 of 3 copies, below its min_size of 2; Stop one host at a time",
		}},
		"an OSD is down, and the groups do not show it yet": {
			func(_ *pvetest.Cluster, c *pvetest.Ceph) {
				c.OSDs[5].Down, c.Groups = true, map[string]int{"active+clean": 32}
			},
			"pve1", maybe.No,
			[]string{"min_size"},
		},
		"a dead OSD that is out holds nothing": {func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.OSDs[5].Down, c.OSDs[5].Out = true, true }, "pve1", maybe.Yes, nil},
		"two monitors": {func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.Monitors = c.Monitors[:2] }, "pve1", maybe.No, []string{
			"monitors: 1 of Ceph's 2 monitors would be left, which is no majority; Run this on hosts that have no monitor",
		}},
		"no copy to spare": {
			func(_ *pvetest.Cluster, c *pvetest.Ceph) {
				c.Pools = append(c.Pools, pvetest.CephPool{Name: "scratch", Size: 2, MinSize: 2})
			},
			"pve1", maybe.No,
			[]string{"min_size: Ceph pool scratch can be left with 1 of 2 copies, below its min_size of 2; Give pool scratch a size above"},
		},
		"copies share a host": {func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.Pools[0].Rule = "by_osd" }, "pve1", maybe.No, []string{
			"min_size: Ceph pool vms can be left with 1 of 3 copies, below its min_size of 2; Give pool vms a CRUSH rule",
		}},
		"the only metadata server": {func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.MetadataServers = []string{"pve1"} }, "pve1", maybe.No, []string{
			"metadata_server: CephFS would have no standby to take over from mds.pve1",
		}},
		"a standby metadata server": {func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.MetadataServers = []string{"pve1", "pve2"} }, "pve1", maybe.Yes, nil},
		"no manager":                {func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.NoManager = true }, "pve1", maybe.Unknown, []string{"unknown: no Ceph manager"}},
		"a new kind of rule": {
			func(_ *pvetest.Cluster, c *pvetest.Ceph) {
				c.Rules["replicated_rule"] = "take default; choosemsr 3 type host; emit"
			},
			"pve2", maybe.Unknown,
			[]string{"unknown: the CRUSH rule of Ceph pool vms is not understood; Ask Ceph itself: ceph osd ok-to-stop 2 3"},
		},
		"a rule for a type that the tree lacks": {
			func(_ *pvetest.Cluster, c *pvetest.Ceph) {
				c.Rules["replicated_rule"] = "take default; chooseleaf firstn 0 type rack; emit"
			},
			"pve2", maybe.Unknown,
			[]string{"unknown: the CRUSH rule"},
		},
		"a monitor outside the cluster decides": {func(_ *pvetest.Cluster, c *pvetest.Ceph) { c.Monitors[2] = "witness" }, "pve1", maybe.Unknown, []string{
			"unknown: Ceph would depend on mon.witness, which no online host of the cluster is known to run",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := lab()
			if test.change != nil {
				test.change(c, c.Health.Ceph)
			}
			wantOutcome(t, ceph.Assess(read(t, pvetest.NewServer(t, c), "pve1"), strings.Fields(test.hosts)), test.want, test.reasons...)
		})
	}
}

func kindOf(r ceph.Reason) string {
	switch r.(type) {
	case ceph.GroupsNotReady:
		return "groups"
	case ceph.MonitorsMinority:
		return "monitors"
	case ceph.PoolBelowMinSize:
		return "min_size"
	case ceph.NoStandby:
		return "metadata_server"
	case ceph.Paused, ceph.FlagSet:
		return "flag"
	}
	return "unknown"
}

func wantOutcome(t *testing.T, got ceph.Outcome, want maybe.Bool, reasons ...string) {
	t.Helper()
	ok := got.Presence == ceph.Read && got.Survives == want && len(got.Reasons) == len(reasons)
	for i, r := range got.Reasons {
		clause, fix := check.CephReason(r)
		ok = ok && strings.HasPrefix(fmt.Sprintf("%s: %s; %s", kindOf(r), clause, fix), reasons[i])
	}
	if !ok {
		t.Errorf("got %+v\nwant %v and %q", got, want.Float(), reasons)
	}
}

func TestHostThatDiedSinceCephWasRead(t *testing.T) {
	c := read(t, pvetest.NewServer(t, lab()), "pve1")
	c.Host("pve3").State = proxmox.Offline
	wantOutcome(t, ceph.Assess(c, []string{"pve1"}), maybe.Unknown, "unknown: Ceph would depend on mon.pve3, osd.4 and osd.5")
	wantOutcome(t, ceph.Assess(c, []string{"pve3"}), maybe.Yes)
	wantOutcome(t, ceph.Assess(c, []string{"pve4"}), maybe.Yes)
}

func refusing(t *testing.T, c *pvetest.Cluster, suffix string, code int, text string) *pvetest.Server {
	t.Helper()
	server := pvetest.NewServer(t, c)
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			hit := strings.HasSuffix(r.URL.Path, suffix)
			if hit {
				pvetest.Refuse(w, code, text)
			}
			return hit
		}
	})
	return server
}

func TestAnyMissingListIsNoYes(t *testing.T) {
	for _, list := range []string{"osd", "mon", "pool", "crush", "mds"} {
		c := lab()
		c.Health.Ceph.MetadataServers = []string{"pve1", "pve2"}
		got := ceph.Assess(read(t, refusing(t, c, "/ceph/"+list, 500, "got timeout"), "pve1"), []string{"pve1"})
		wantOutcome(t, got, maybe.Unknown, "unknown: Ceph's OSDs, monitors and pools cannot be read")
	}
}

func TestPresence(t *testing.T) {
	withRBD := func() *pvetest.Cluster {
		c := pvetest.Small()
		c.Storages = append(c.Storages, pvetest.Storage{Name: "vms", Kind: "rbd", Content: "images", Shared: true, Total: 9, Used: 1})
		return c
	}
	files := func(c *pvetest.Cluster, edit ...string) *proxmox.Cluster {
		folder := c.Files()
		folder["storage.cfg"].Data = []byte(strings.NewReplacer(edit...).Replace(string(folder["storage.cfg"].Data)))
		return pmxcfs.New(pmxcfs.Folder{FS: folder}, options()).Snapshot(t.Context()).Cluster
	}
	refused := func(c *pvetest.Cluster, code int, text string) *proxmox.Cluster {
		return read(t, refusing(t, c, "/ceph/status", code, text), "pve1")
	}
	const notInitialized = "pveceph configuration not initialized"
	for name, test := range map[string]struct {
		cluster *proxmox.Cluster
		want    ceph.Presence
	}{
		"not installed":                 {read(t, pvetest.NewServer(t, pvetest.Small()), "pve1"), ceph.None},
		"installed on other hosts only": {read(t, pvetest.NewServer(t, lab()), "pve4"), ceph.Read},
		"not initialized":               {refused(lab(), 500, notInitialized+" - missing '/etc/pve/ceph.conf', missing '/etc/pve/ceph'"), ceph.None},
		"not initialized, on PVE 7":     {refused(lab(), 500, notInitialized), ceph.None},
		"only its folder is missing":    {refused(lab(), 500, notInitialized+" - missing '/etc/pve/ceph'"), ceph.Unread},
		"no majority of monitors":       {refused(lab(), 500, "got timeout"), ceph.Unread},
		"denied":                        {refused(lab(), 403, "Permission check failed"), ceph.Unread},
		"hidden by a proxy":             {refused(withRBD(), 404, "Not Found"), ceph.Unread},
		"hidden, and no storage on it":  {refused(pvetest.Small(), 404, "Not Found"), ceph.None},
		"files without":                 {files(pvetest.Small()), ceph.None},
		"files with":                    {files(lab()), ceph.Unread},
		"a copy that lacks ceph.conf":   {files(withRBD()), ceph.Unread},
		"an external one":               {files(withRBD(), "rbd: vms\n", "rbd: vms\n\tmonhost 192.0.2.50\n"), ceph.None},
	} {
		got := ceph.Assess(test.cluster, []string{"pve1"})
		if got.Presence != test.want || (got.Survives == maybe.Unknown) != (test.want != ceph.Read) {
			t.Errorf("%s: got %+v, want presence %d", name, got, test.want)
		}
	}
}

func TestDaemonsOf(t *testing.T) {
	c := lab()
	c.Health.Ceph.NoOutHosts = []string{"pve1", "pve2-hdd"}
	c.Health.Ceph.OSDs[3].Bucket = "pve2-hdd"
	c.Health.Ceph.OSDs = append(c.Health.Ceph.OSDs, pvetest.OSD{Host: "pve4", Bucket: "pve3"}) // a disk that was moved
	server := pvetest.NewServer(t, c)
	cluster := read(t, server, "pve1")
	for host, want := range map[string]ceph.Daemons{
		"pve1": {OSDs: []int{0, 1}, Monitors: []string{"pve1"}, Groups: []string{"pve1"}, NoOut: true},
		"pve2": {OSDs: []int{2, 3}, Monitors: []string{"pve2"}, Groups: []string{"pve2", "pve2-hdd"}},
		"pve3": {OSDs: []int{4, 5}, Monitors: []string{"pve3"}, Groups: []string{"osd.4", "osd.5"}},
		"pve4": {OSDs: []int{6}, Groups: []string{"osd.6"}},
	} {
		if diff := cmp.Diff(want, ceph.DaemonsOf(cluster, host)); diff != "" {
			t.Errorf("%s: %s", host, diff)
		}
	}
	server.Update(func(s *pvetest.State) { s.Health.Ceph.NoOut = true })
	if !ceph.DaemonsOf(read(t, server, "pve1"), "pve3").NoOut {
		t.Error("noout for the whole cluster does not count for a host")
	}
}
