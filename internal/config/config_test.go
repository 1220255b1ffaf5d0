package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func load(t *testing.T, dir, text string) (*config.Config, error) {
	t.Helper()
	path := filepath.Join(dir, "config.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(path)
}

// A file that a release took must load in every later one: add to testdata/full.yml, never change it.
func TestEveryKeyAsPeopleSaveIt(t *testing.T) {
	text, err := os.ReadFile("testdata/full.yml")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	want := &config.Config{
		Proxmox: []config.Proxmox{
			{
				Name: "prod", URLs: config.List{"https://pve1.example.org:8006", "pve2.example.org"},
				TokenFile: dir + "/prod.token", CAFile: "/etc/ssl/prod.pem", ServerName: "pve.example.org", NoBackupTag: "scratch",
			},
			{Name: "lab", URLs: config.List{"https://192.0.2.7:8006"}, InsecureSkipVerify: true, MaxSampleAge: new(config.Duration(90 * time.Second))},
			{Name: "2024", Dir: "/etc/pve", MaxSampleAge: new(config.Duration(0))},
		},
		Kubernetes: []config.Kubernetes{
			{Name: "games", InCluster: true, Overrides: []config.Override{
				{Node: "edge", PVECluster: "lab", VMID: 120}, {Node: "db", PVECluster: "prod", VMID: 100}, {Node: "metal", PVECluster: "prod", PVEHost: "pve1"},
			}},
			{
				Name: "office", Kubeconfig: dir + "/kube/config", Context: "office", MaxStaleness: new(config.Duration(5 * time.Minute)),
				NodeLabels: config.List{"pool", "topology.kubernetes.io/zone"}, PlayersKey: "seats",
			},
			{Name: "saved", Dumps: config.List{dir + "/dumps"}},
		},
		PBS: []config.PBS{
			{
				Name: "onsite", URL: "pbs1.example.org", TokenFile: dir + "/pbs.token",
				Fingerprint: "64:d3:ff:3a:50:38:53:5a:9b:f7:50:ab:fe:01:23:45:67:89:ab:cd:ef:01:23:45:67:89:ab:cd:ef:01:23:45",
			},
			{Name: "offsite", URL: "https://pbs2.example.org:8007", CAFile: dir + "/offsite.pem"},
		},
	}
	for way, saved := range stacktest.Saved(string(text)) {
		got, err := load(t, dir, saved)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", way, err, diff)
		}
	}
}

func TestBadConfigNamesItsCause(t *testing.T) {
	const pve = "proxmox: [{name: x, dir: a}]\n"
	for text, want := range map[string]string{
		"":                                    "lists no source",
		"proxmox:\n- dir: a\n  token: SECRET": `line 3: unknown key "token"; the keys here are name, dir, urls, token_file`,
		"proxmox:\n  dir: a":                  "line 2: want a list",
		"proxmox: [SECRET]":                   "line 1: want keys and values",
		"proxmox:\n- dir: a\n  dir: b":        "already defined",

		"proxmox:\n\t- dir: a":             "line 2 is indented with a tab",
		"proxmox:\n-\u00a0dir: a":          "line 2 has a no-break space",
		"```yaml\nproxmox:\n- dir: a\n```": "line 1: the backticks",

		pve + "---\n" + pve: "more than one YAML document",

		"proxmox: [{name: x}]":                               "give dir",
		"proxmox: [{dir: a, urls: b}]":                       "not both",
		"proxmox: [{dir: a, ca_file: b}]":                    "go with urls",
		"proxmox: [{dir: a}, {dir: b}]":                      "needs a name",
		"proxmox: [{name: x, dir: a}, {name: x, dir: b}]":    `"x" is used twice`,
		"proxmox: [{dir: a, max_sample_age: 120}]":           `"120" is not a duration`,
		"proxmox: [{urls: a, insecure_skip_verify: SECRET}]": "want true or false",
		"proxmox: [{urls: 'http://a:8006'}]":                 "must use https",
		"proxmox: [{urls: 'https://root:SECRET@a'}]":         "must not have a user",
		"proxmox: [{urls: 'https://a,https://b'}]":           "not the URL of one host",

		"pbs: [{name: x}]":                                   "give url",
		"pbs: [{urls: a}]":                                   "the keys here are name, url,",
		"pbs: [{url: a}, {url: b}]":                          "needs a name",
		"pbs: [{url: a, fingerprint: SECRET}]":               "32 pairs of hex digits",
		"pbs: [{url: a, fingerprint: ab, ca_file: b}]":       "give only one",
		"proxmox: [{urls: a, fingerprints: ab, ca_file: b}]": "give only one",

		"kubernetes: [{name: k}]":                    "exactly one of",
		"kubernetes: [{in_cluster: true, dumps: a}]": "exactly one of",

		pve + "kubernetes: [{dumps: a, overrides: [{node: n}]}]":                              "needs a node and a vmid",
		pve + "kubernetes: [{dumps: a, overrides: [{node: n, vmid: 1.5}]}]":                   "not a VMID",
		pve + "kubernetes: [{dumps: a, overrides: [{node: n, vmid: 1, pve_cluster: y}]}]":     "no proxmox source",
		pve + "kubernetes: [{dumps: a, overrides: [{node: n, vmid: 1}, {node: n, vmid: 2}]}]": "two overrides",
		strings.Repeat("a: 1\n", 4000):                                                        `line 2: the key "a" is already defined at line 1`,
		"proxmox: &a [*a]":                                                                    "aliases stand for more than the limit of 16MiB",
		strings.Repeat("#\n", 3<<20):                                                          "limit of 4MiB",
	} {
		if _, err := load(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestURLsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"pve1":                              "https://pve1:8006",
		"PVE1:8006":                         "https://pve1:8006",
		"[2001:db8::1]":                     "https://[2001:db8::1]:8006",
		"https://pve1:8006/#v1:0:18:4":      "https://pve1:8006",
		"https://pve1:8006/api2/json/":      "https://pve1:8006",
		"https://proxy.example.org/proxmox": "https://proxy.example.org/proxmox",
	} {
		got, err := config.Proxmox{URLs: config.List{typed + " ", want}}.Endpoints()
		if err != nil || len(got) != 1 || got[0].String() != want {
			t.Errorf("%q: got %v, %v", typed, got, err)
		}
	}
}
