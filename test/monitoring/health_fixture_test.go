package monitoring

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// certificateExpiry is the same for every copy of the cluster, as their answers are compared.
var certificateExpiry = time.Now().Add(72 * time.Hour).Unix()

// troubleHealth adds a cause for each alert on Ceph, on the health of hosts and on file systems in VMs.
func troubleHealth(c *pvetest.Cluster) {
	ceph := pvetest.NewCeph("pve1", "pve2", "pve3")
	ceph.NoOut, ceph.Groups = true, map[string]int{"active+clean": 30, "incomplete": 2}
	ceph.Checks = map[string]string{"OSD_FULL": "HEALTH_ERR", "SLOW_OPS": "HEALTH_WARN"}
	c.Health.Ceph = ceph
	*c.Health.Host("pve1") = pvetest.HostHealth{NewKernel: true, Updates: 4, ChecksumErrors: 3, DiskWear: 95, Stopped: []string{"pvescheduler"}}
	*c.Health.Host("pve2") = pvetest.HostHealth{ZFSState: "DEGRADED", DiskHealth: "FAILED!", ThinMetadata: 0.875, CertificateExpiry: certificateExpiry}
	c.Host("pve3").Skew = 8
	c.Guest(111).Config = map[string]string{"agent": "1"}
	c.Health.Agents = map[int][]pvetest.Filesystem{111: {{Device: "sda1", Mountpoint: "/", Type: "ext4", Total: 32 * pvetest.GiB, Used: 30 * pvetest.GiB}}}
}
