package ceph_test

import (
	"encoding/json"
	"math/bits"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

// An OSD is written as the number of its host, then /bucket, @rack, :class and !out if they apply.
var osdForm = regexp.MustCompile(`^(\d)(?:/(\w+))?(?:@(\w+))?(?::(\w+))?(!out)?$`)

// TestAgreesWithOkToStop holds the answers of Ceph 16.2.15. It had one pool of 128 clean
// groups in each layout, and was asked about the OSDs of every one, two and three hosts.
func TestAgreesWithOkToStop(t *testing.T) {
	const (
		byHost = "take default; chooseleaf firstn 0 type host; emit"
		byOSD  = "take default; choose firstn 0 type osd; emit"
	)
	for _, test := range []struct {
		name, osds    string
		size, minSize int
		rule          string
		ok            string // the sets of hosts that Ceph would let stop
	}{
		{"3/2 on three hosts", "1 1 2 2 3 3", 3, 2, byHost, "1 2 3"},
		{"3/2 on five hosts", "1 1 2 2 3 3 4 4 5 5", 3, 2, byHost, "1 2 3 4 5"},
		{"3/2 on uneven hosts", "1 1 1 1 2 3 3 4", 3, 2, byHost, "1 2 3 4"},
		{"2/2", "1 1 2 2 3 3", 2, 2, byHost, ""},
		{"2/1", "1 1 2 2 3 3", 2, 1, byHost, "1 2 3"},
		{"3/1", "1 1 2 2 3 3 4 4", 3, 1, byHost, "1 2 3 4 12 13 14 23 24 34"},
		{"3/3", "1 2 3 4", 3, 3, byHost, ""},
		{"1/1", "1 2 3", 1, 1, byHost, ""},
		{"4/2", "1 1 2 2 3 3 4 4 5 5", 4, 2, byHost, "1 2 3 4 5 12 13 14 15 23 24 25 34 35 45"},
		{"5/3", "1 2 3 4 5", 5, 3, byHost, "1 2 3 4 5 12 13 14 15 23 24 25 34 35 45"},
		{"by OSD, two on each host", "1 1 2 2 3 3", 3, 2, byOSD, ""},
		{"by OSD, one on each host", "1 2 3 4", 3, 2, byOSD, "1 2 3 4"},
		{"by OSD, uneven hosts", "1 1 1 2 2 3 4", 3, 2, byOSD, "3 4"},
		{"by OSD, 4/2", "1 1 1 2 2 3 3 4", 4, 2, byOSD, "2 3 4"},
		{"by OSD, with one out", "1 1!out 2 2 3 4", 3, 2, byOSD, "1 3 4"},
		{"a host that is out", "1 2 3 4!out 4!out", 3, 2, byHost, "1 2 3 4 14 24 34"},
		{"by rack", "1@a 1@a 2@a 2@a 3@b 3@b 4@b 4@b 5@c 5@c 6@c 6@c", 3, 2, "take default; chooseleaf firstn 0 type rack; emit", "1 2 3 4 5 6 12 34 56"},
		{"racks, but by host", "1@a 1@a 2@a 2@a 3@b 3@b 4@b 4@b 5@c 5@c 6@c 6@c", 3, 2, byHost, "1 2 3 4 5 6"},
		{"two hosts in each of two racks", "1@a 1@a 2@a 2@a 3@b 3@b 4@b 4@b", 4, 2, "take default; choose firstn 2 type rack; chooseleaf firstn 2 type host; emit", "1 2 3 4 12 13 14 23 24 34"},
		{"three copies in two racks", "1@a 1@a 2@a 2@a 3@b 3@b 4@b 4@b", 3, 2, "take default; choose firstn 2 type rack; chooseleaf firstn 2 type host; emit", "1 2 3 4"},
		{"a step for each rack", "1@a 1@a 2@a 2@a 3@b 3@b 4@b 4@b", 4, 2, "take a; chooseleaf firstn 2 type host; emit; take b; chooseleaf firstn 2 type host; emit", "1 2 3 4 12 13 14 23 24 34"},
		{"one rack only", "1@a 1@a 2@a 2@a 3@b 3@b 4@b 4@b 5@c 5@c 6@c 6@c", 2, 1, "take b; chooseleaf firstn 0 type host; emit", "1 2 3 4 5 6 12 13 14 15 16 23 24 25 26 35 36 45 46 56 123 124 125 126 135 136 145 146 156 235 236 245 246 256 356 456"},
		{"one class", "1 1:hdd 2 2:hdd 3 3:hdd 4:hdd 5:hdd", 3, 2, "take default class ssd; chooseleaf firstn 0 type host; emit", "1 2 3 4 5 14 15 24 25 34 35 45 145 245 345"},
		{"one class, 2/2", "1 1:hdd 2 2:hdd 3 3:hdd 4:hdd 5:hdd", 2, 2, "take default class ssd; chooseleaf firstn 0 type host; emit", "4 5 45"},
		{"first copy on an SSD", "1 1:hdd 2 2:hdd 3 3:hdd 4:hdd 5:hdd", 3, 2, "take default class ssd; chooseleaf firstn 1 type host; emit; take default class hdd; chooseleaf firstn -1 type host; emit", "4 5"},
		{"two buckets for one host", "1/a 1/b 2 3 4", 3, 2, byHost, "2 3 4"},
		{"host, then OSD", "1 1 2 2 3 3", 3, 2, "take default; choose firstn 0 type host; choose firstn 1 type osd; emit", "1 2 3"},
		{"erasure 2+1", "1 1 2 2 3 3", 3, 2, "set_chooseleaf_tries 5; set_choose_tries 100; take default; chooseleaf indep 0 type host; emit", "1 2 3"},
		{"erasure 2+2", "1 1 2 2 3 3 4 4 5 5", 4, 3, "set_chooseleaf_tries 5; set_choose_tries 100; take default; chooseleaf indep 0 type host; emit", "1 2 3 4 5"},
		{"erasure 4+2, two on each host", "1 1 1 2 2 2 3 3 3", 6, 5, "set_choose_tries 100; take default; choose indep 3 type host; choose indep 2 type osd; emit", ""},
		{"erasure 3+3, two on each host", "1 1 1 2 2 2 3 3 3", 6, 4, "set_choose_tries 100; take default; choose indep 3 type host; choose indep 2 type osd; emit", "1 2 3"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			// The monitor is on a host of its own, since `ceph osd ok-to-stop` does not look at it.
			c := &pvetest.Cluster{Name: "lab", Hosts: []pvetest.Host{{Name: "mon"}}, Health: pvetest.Health{Ceph: &pvetest.Ceph{
				Monitors: []string{"mon"}, Rules: map[string]string{"r": test.rule},
				Pools: []pvetest.CephPool{{Name: "vms", Size: test.size, MinSize: test.minSize, Rule: "r"}},
			}}}
			var hosts []string
			for word := range strings.FieldsSeq(test.osds) {
				m := osdForm.FindStringSubmatch(word)
				c.Health.Ceph.OSDs = append(c.Health.Ceph.OSDs, pvetest.OSD{Host: m[1], Bucket: m[2], Rack: m[3], Class: m[4], Out: m[5] != ""})
				if !slices.Contains(hosts, m[1]) {
					hosts, c.Hosts = append(hosts, m[1]), append(c.Hosts, pvetest.Host{Name: m[1]})
				}
			}
			cluster := read(t, pvetest.NewServer(t, c), "mon")
			for set := uint(1); set < 1<<len(hosts); set++ {
				if bits.OnesCount(set) > 3 {
					continue
				}
				var lost []string
				for i, host := range hosts {
					if set>>i&1 == 1 {
						lost = append(lost, host)
					}
				}
				want := maybe.Is(slices.Contains(strings.Fields(test.ok), strings.Join(lost, "")))
				if got := ceph.Assess(cluster, lost); got.Survives != want {
					t.Errorf("without %v: got %+v, want %v", lost, got, want.Float())
				}
			}
		})
	}
}

func readJSON[T any](t *testing.T, state, name string) (value T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(seriestest.Samples(t, "proxmox/replies"), state, name))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestAgreesWithRealReplies(t *testing.T) {
	for _, state := range []string{"ceph-healthy", "ceph-host-down", "ceph-3-2-healthy", "ceph-3-2-host-down", "ceph-3-2-domain-osd"} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			replies := readJSON[map[string]json.RawMessage](t, state, "api.json")
			server := pvetest.NewServer(t, pvetest.Small())
			server.Update(func(s *pvetest.State) {
				s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
					// The host's status is the cluster's, which alone was captured in each state.
					body, ok := replies[strings.NewReplacer("/api2/json", "", "/nodes/pve1/ceph/status", "/cluster/ceph/status").Replace(r.URL.Path)]
					if ok {
						_, _ = w.Write(body)
					}
					return ok
				}
			})
			cluster := read(t, server, "pve1")
			answers := readJSON[map[string]struct{ Exit int }](t, state, "ok-to-stop.json")
			for _, host := range []string{"pve1", "pve2", "pve3"} {
				daemons, command := ceph.DaemonsOf(cluster, host), "ceph osd ok-to-stop"
				for _, id := range daemons.OSDs {
					command += " " + strconv.Itoa(id)
				}
				osds, askedOSDs := answers[command]
				monitors, askedMonitors := answers["ceph mon ok-to-stop "+strings.Join(daemons.Monitors, " ")]
				if !askedOSDs || !askedMonitors {
					t.Fatalf("%s has %+v, which Ceph was not asked about", host, daemons)
				}
				got, want := ceph.Assess(cluster, []string{host}), osds.Exit == 0 && monitors.Exit == 0
				if state == "ceph-host-down" && host == "pve3" {
					// Ceph lets any OSD stop that is down already. But the 2/2 pool does not work without these.
					want = false
				}
				minority := slices.ContainsFunc(got.Reasons, func(r ceph.Reason) bool { return kindOf(r) == "monitors" })
				if got.Survives != maybe.Is(want) || minority != (monitors.Exit != 0) {
					t.Errorf("%s: got %+v; Ceph exits with %d for its OSDs and %d for its monitor", host, got, osds.Exit, monitors.Exit)
				}
			}
		})
	}
}
