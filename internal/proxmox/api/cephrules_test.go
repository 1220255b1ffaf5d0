package api

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

const crushMap = `root default {
	id -1		# do not change unnecessarily
}
rule hybrid {
	id 1
	step set_choose_tries 100
	step take default class ssd
	step chooseleaf firstn 1 type host # the primary
	step emit
	step take slow
	step choose indep -1 type rack
	step choose indep 1 type osd
	step emit
}
rule half_known {
	step take default
	step chooseleaf firstn 1 type host
	step emit
	step take default
	step choosemsr 2 type host
	step emit
}
rule cut_short {
	step take default
	step chooseleaf firstn 1 type host
	step emit
`

func TestCrushRuleIsReadWholeOrNotAtAll(t *testing.T) {
	want := map[string][]proxmox.CrushSelection{"hybrid": {
		{Root: "default", Class: "ssd", Steps: []proxmox.CrushStep{{Count: 1, Type: "host"}}},
		{Root: "slow", Steps: []proxmox.CrushStep{{Count: -1, Type: "rack"}, {Count: 1, Type: "osd"}}},
	}}
	if diff := cmp.Diff(want, parseCrushRules(crushMap)); diff != "" {
		t.Error(diff)
	}
}

// The details are worded as Ceph 16 wrote them.
func TestNoOutOfEachKindOfGroup(t *testing.T) {
	var status cephStatus
	if err := json.Unmarshal([]byte(`{"health":{"checks":{"OSD_FLAGS":{"muted":true,"detail":[
		{"message":"osd.4 has flags noout"},{"message":"host pve3 has flags noin,noout"},
		{"message":"host pve1 has flags noin"},{"message":"device class 'ssd' has flags noout"}]}}}}`), &status); err != nil {
		t.Fatal(err)
	}
	items := map[string][]string{"osd.4": {"noout"}, "pve3": {"noin", "noout"}, "pve1": {"noin"}}
	if got := status.model(); !maps.EqualFunc(got.ItemFlags, items, slices.Equal) || !slices.Equal(got.ClassFlags["ssd"], []string{"noout"}) {
		t.Errorf("got %+v", got)
	}
}

func FuzzCrushRules(f *testing.F) {
	f.Add(crushMap)
	f.Fuzz(func(t *testing.T, text string) {
		for name, rule := range parseCrushRules(text) {
			if len(rule) == 0 || len(rule) > strings.Count(text, "emit") || slices.ContainsFunc(rule, func(s proxmox.CrushSelection) bool { return s.Root == "" }) {
				t.Errorf("rule %q is %+v", name, rule)
			}
		}
	})
}

func FuzzAgentReply(f *testing.F) {
	f.Add(`{"data":{"result":[{"name":"a","mountpoint":"/\u001b","total-bytes":9,"used-bytes":"1"},{"mountpoint":"/\u0007","total-bytes":1e9,"used-bytes":0}]}}`)
	f.Fuzz(func(t *testing.T, body string) {
		rows, _ := decodeFilesystems(strings.NewReader(body))
		filesystems, _ := filesystemsOf(rows)
		for i, fs := range filesystems {
			repeated := i > 0 && fs.Mountpoint <= filesystems[i-1].Mountpoint
			if i >= maxFilesystems || repeated || len(fs.Mountpoint) > maxMountpoint || fs.Mountpoint != words.Printable(fs.Mountpoint) || fs.Total <= 0 {
				t.Errorf("file system %d is %+v", i, fs)
			}
		}
	})
}
