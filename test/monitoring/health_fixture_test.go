package monitoring

import (
	"fmt"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// certificateExpiry is the same for every copy of the cluster, as their answers are compared.
var certificateExpiry = time.Now().Add(72 * time.Hour).Unix()

// troubleHealth adds a cause for each alert on Ceph, on the health of hosts and on file systems in VMs.
func troubleHealth(c *pvetest.Cluster) {
	ceph := pvetest.NewCeph("pve1", "pve2", "pve3")
	ceph.Paused, ceph.Groups = true, map[string]int{"active+clean": 30, "incomplete": 2}
	ceph.Checks = map[string]string{"OSD_FULL": "HEALTH_ERR", "SLOW_OPS": "HEALTH_WARN"}
	c.Health.Ceph = ceph
	*c.Health.Host("pve1") = pvetest.HostHealth{NewKernel: true, Updates: 4, ChecksumErrors: 3, DiskWear: 95, Stopped: []string{"pvescheduler"}}
	*c.Health.Host("pve2") = pvetest.HostHealth{ZFSState: "DEGRADED", DiskHealth: "FAILED!", ThinMetadata: 0.875, CertificateExpiry: certificateExpiry}
	c.Host("pve3").Skew = 8
	c.Host("pve2").AgentMode = "restart"
	c.Guest(111).Config = map[string]string{"agent": "1"}
	c.Health.Agents = map[int][]pvetest.Filesystem{111: {{Device: "sda1", Mountpoint: "/", Type: "ext4", Total: 32 * pvetest.GiB, Used: 30 * pvetest.GiB}}}
}

// troubleBackupServer adds a cause for each alert on a server that holds lab's backups.
func troubleBackupServer(s *pbstest.State) {
	s.Forget(102)
	s.Newest(103).Verified = "failed"
	s.Job("prune").State = "no space"
	s.Job("verify").Next = time.Now().Unix() - 7200
	s.Datastores = append(s.Datastores,
		pbstest.Datastore{Name: "small", Total: 100 << 30, Used: 97 << 30, FullAt: certificateExpiry},
		pbstest.Datastore{Name: "old", Maintenance: "offline"})
	delete(s.ACL, "/remote")
}

func backupServerEntry(name string, s *pbstest.Server) string {
	return fmt.Sprintf("  - {name: %s, url: %q, token_file: %q, fingerprint: %q}\n", name, s.URL, s.TokenFile, s.Fingerprint)
}
