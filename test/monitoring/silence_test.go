package monitoring

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// One exporter reads a cluster for each of quietFaults.
func TestEachQuietFaultGivesOneNotification(t *testing.T) {
	var proxmox, kubernetes, backupServers strings.Builder
	var told, firing []string
	servers := map[string]*pvetest.Server{}
	var backups *pbstest.Server
	for i, fault := range quietFaults() {
		c, nodes := healthyLab(), healthyProd()
		c.Name = fault.cluster
		ownUUIDs(c, nodes, i)
		if fault.pbs != nil {
			backups = pbstest.NewServer(t, pbstest.Healthy())
			backupServers.WriteString(backupServerEntry(fault.cluster, backups))
			backups.Attach(c, "guests")
			backups.Update(fault.pbs)
		} else if fault.sharesPBS {
			backups.Attach(c, "guests")
		}
		s := pvetest.NewServer(t, c)
		if fault.proxmox != nil {
			s.Update(fault.proxmox)
		}
		servers[fault.cluster] = s
		fmt.Fprintf(&proxmox, "  - {name: %s, urls: %q, token_file: %q, ca_file: %q}\n",
			fault.cluster, s.URL("pve1"), s.TokenFile, s.CAFile)
		if fault.kubernetes != nil {
			path := filepath.Join(t.TempDir(), "dump.yaml")
			fault.kubernetes(nodes)
			nodes.write(t, path)
			fmt.Fprintf(&kubernetes, "  - {name: %s, dumps: %q}\n", fault.cluster, path)
		}
		for _, notification := range fault.told {
			receiver, alerts, _ := strings.Cut(notification, " ")
			told = append(told, fault.cluster+": "+receiver+" "+alerts)
			firing = append(firing, fault.cluster+": "+alerts)
		}
		for _, alerts := range fault.inhibited {
			firing = append(firing, fault.cluster+": "+alerts)
		}
	}
	config := "proxmox:\n" + proxmox.String() + "kubernetes:\n" + kubernetes.String() + "pbs:\n" + backupServers.String()
	e := rig.StartExporter(t, "--config.file="+rig.WriteFile(t, "config.yml", config))
	address := rig.FreeAddress(t)
	p := startPrometheus(t, 3*3600, address, e.Address)

	// The shortened delays no longer outlast the exporter's first lookups, so Alertmanager starts after those.
	rig.Eventually(t, 2*soon, func() error {
		if pending := p.Vector(t, `ALERTS{alertstate="pending"}`); len(pending) > 0 {
			return fmt.Errorf("still pending:\n%v", pending)
		}
		return sameLines(firingGroups(t, p), firing)
	})
	// Alertmanager does not wait for the rest of a group, or for what inhibits it, if an
	// alert is older than the wait. So the alerts start anew once it listens.
	var am alertmanager
	p.Restart(t, func() { am = startAlertmanager(t, address, 15*time.Second) })
	var got []string
	for range told {
		n := am.next(t)
		if slices.ContainsFunc(n.Alerts, func(a alert) bool { return a.Status != "firing" }) {
			t.Fatalf("an alert has ended although nothing changed: %+v", n)
		}
		cluster, alerts := summary(n.Alerts)
		got = append(got, cluster+": "+n.Receiver+" "+alerts)
	}
	rig.Must(t, sameLines(got, told))

	// A repeat, or an alert that should be inhibited, would arrive before this.
	servers["lab"].Update(func(s *pvetest.State) { s.Guest(201).State = "stopped" })
	am.expectPage(t, "Guest dns (201) on host pve2 of lab should run and does not.")
}

// ownUUIDs ties the nodes to the guests of this cluster alone.
func ownUUIDs(c *pvetest.Cluster, d *dump, number int) {
	own := func(uuid string) string { return strings.Replace(uuid, "7b2d", fmt.Sprintf("%04d", number), 1) }
	for i := range c.Guests {
		c.Guests[i].UUID = own(c.Guests[i].UUID)
	}
	for _, node := range d.nodes {
		node.Status.NodeInfo.SystemUUID = own(node.Status.NodeInfo.SystemUUID)
	}
}

// firingGroups has a line for each alert and cluster.
func firingGroups(t *testing.T, p *rig.Prometheus) []string {
	t.Helper()
	groups := map[string][]alert{}
	for _, sample := range p.Vector(t, `ALERTS{alertstate="firing"}`) {
		a := alert{Labels: map[string]string{}}
		for name, value := range sample.Metric {
			a.Labels[string(name)] = string(value)
		}
		key := a.cluster() + " " + a.Labels["alertname"]
		groups[key] = append(groups[key], a)
	}
	var lines []string
	for _, group := range groups {
		cluster, alerts := summary(group)
		lines = append(lines, cluster+": "+alerts)
	}
	return lines
}

func (a alert) cluster() string {
	return cmp.Or(a.Labels["pve_cluster"], a.Labels["kube_cluster"], a.Labels["pbs_server"])
}

// summary returns the cluster of a group of alerts, and their name with what each is about.
func summary(group []alert) (cluster, alerts string) {
	var subjects []string
	for _, a := range group {
		subjects = append(subjects, cmp.Or(a.Labels["claim"], a.Labels["node"], a.Labels["name"], a.Labels["pve_host"], a.Labels["datastore"]))
	}
	slices.Sort(subjects)
	return group[0].cluster(), strings.TrimSpace(group[0].Labels["alertname"] + " " + strings.Join(subjects, " "))
}

func sameLines(got, want []string) error {
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		return fmt.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return nil
}

func TestAMisspeltThresholdGivesOneNotification(t *testing.T) {
	lab := pvetest.NewServer(t, healthyLab())
	e := rig.StartExporter(t, lab.Flags("pve1")...)
	address := rig.FreeAddress(t)
	p := startPrometheusWith(t, troubledSettings, 3*3600, address, e.Address)
	// As above, Alertmanager starts after the exporter's first lookups.
	await(t, p, `count(ALERTS) == 1 and on () ALERTS{alertname="PvestackThresholdInvalid", alertstate="firing"} and on () pvestack_host_loss_safe`)
	n := startAlertmanager(t, address, time.Second).next(t)
	if _, alerts := summary(n.Alerts); n.Receiver != "chat" || alerts != "PvestackThresholdInvalid storage" {
		t.Errorf("got %+v", n)
	}
}
