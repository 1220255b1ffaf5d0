package monitoring

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// One exporter reads five clusters. Four have a fault that shows nowhere in the
// state of their hosts and guests, and lab, with Kubernetes on it, has none.
func TestEachQuietFaultGivesOneNotification(t *testing.T) {
	const day = 24 * 3600
	clusters := map[string]func(*pvetest.Cluster){
		"lab": func(c *pvetest.Cluster) {
			c.Nightly(7, 0)
			c.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3")
		},
		"failing": func(c *pvetest.Cluster) {
			c.Nightly(7, 7)
			c.Nightly(6, 0, 200, 201)
		},
		"never": func(c *pvetest.Cluster) {
			for _, h := range c.Hosts {
				c.Backups.Tasks = append(c.Backups.Tasks, pvetest.Task{Host: h.Name, Type: "startall", Start: time.Now().Unix() - 7*day})
			}
		},
		"pool":        func(c *pvetest.Cluster) { c.Health.Host("pve2").ZFSState = "DEGRADED" },
		"certificate": func(c *pvetest.Cluster) { c.Health.Host("pve3").CertificateExpiry = time.Now().Unix() + 3*day },
	}
	prod := filepath.Join(t.TempDir(), "prod.yaml")
	healthyProd().write(t, prod)
	config, servers := fmt.Sprintf("kubernetes:\n  - {name: prod, dumps: %q}\nproxmox:\n", prod), map[string]*pvetest.Server{}
	for name, describe := range clusters {
		c := healthyLab()
		c.Name = name
		describe(c)
		for i := range c.Guests {
			if name != "lab" {
				c.Guests[i].UUID = "" // the nodes are lab's
			}
		}
		s := pvetest.NewServer(t, c)
		servers[name] = s
		config += fmt.Sprintf("  - {name: %s, urls: %q, token_file: %q, ca_file: %q}\n", name, s.URL("pve1"), s.TokenFile, s.CAFile)
	}
	e := rig.StartExporter(t, "--config.file="+rig.WriteFile(t, "config.yml", config))
	// The hosts of a cluster are read seconds apart, which counts only because the delays are shortened.
	e.Await(t, soon, `
		guest_backup_last_run_success{pve_cluster="failing",vmid="200"} 0
		guest_backup_last_run_success{pve_cluster="failing",vmid="201"} 0
		guest_backup_overdue{pve_cluster="never",vmid="101"} 1
		guest_backup_overdue{pve_cluster="never",vmid="102"} 1
		guest_backup_overdue{pve_cluster="never",vmid="202"} 1
		guest_backup_last_run_success{pve_cluster="lab",vmid="103"} 1
		ceph_health{pve_cluster="lab",status="ok"} 1`)
	am := startAlertmanager(t)
	p := startPrometheus(t, 5*faster, am.address, e.Address)

	want := []string{
		"certificate: chat is told of PvestackHostCertificateExpiring: pve3",
		"failing: chat is told of PvestackBackupFailed: db dns",
		"never: chat is told of PvestackBackupOverdue: cp1 cp2 cp3 db dns old worker1 worker2 worker3",
		"pool: pager is told of PvestackHostZFSPoolDegraded: pve2",
	}
	var got []string
	for range want {
		got = append(got, am.next(t).summary())
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
	// Nothing else is on its way, however long it would wait.
	await(t, p, `count(ALERTS) == 1 + 2 + 9 + 1 unless on () ALERTS{pve_cluster="lab"}`)

	// A repeat would arrive before this.
	servers["lab"].Update(func(s *pvetest.State) { s.Guest(201).State = "stopped" })
	am.expectPage(t, "Guest dns (201) on host pve2 of lab should run and does not.")
}

func (n notification) summary() string {
	var subjects []string
	for _, a := range n.Alerts {
		subjects = append(subjects, a.Labels["name"]+a.Labels["pve_host"])
	}
	slices.Sort(subjects)
	labels := n.Alerts[0].Labels
	return fmt.Sprintf("%s: %s is told of %s: %s", labels["pve_cluster"], n.Receiver, labels["alertname"], strings.Join(subjects, " "))
}
