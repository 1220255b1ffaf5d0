package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// soon is a generous limit for what should take a moment.
const soon = 45 * time.Second

func TestMigrationShowsOnTheNextScrape(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	for i := 1; i <= 3; i++ {
		// The names differ from the guests', so only the UUID can match them.
		k.AddNodes(t, rig.Node(fmt.Sprint("control-", i), pvetest.UUID(100+i), "control-plane"))
	}
	server := pvetest.NewServer(t, pvetest.Small())
	dir := pvetest.Small().Write(t, t.TempDir())
	change := func(change func(*pvetest.Cluster)) {
		server.Update(func(s *pvetest.State) {
			change(s.Cluster)
			s.Write(t, dir)
		})
	}
	exporters := []*rig.Exporter{
		rig.StartExporter(t, k.Flag(), "--proxmox.dir="+dir),
		rig.StartExporter(t, append(server.Flags("pve1"), k.Flag())...),
	}
	for _, e := range exporters {
		e.Await(t, soon, `
			placement_info{node="control-2",pve_host="pve2",vmid="102",method="uuid"} 1
			host_loss_control_plane_survives{pve_host="pve1"} 1`)
	}

	change(func(c *pvetest.Cluster) { c.Guest(102).Host = "pve3" })
	for _, e := range exporters {
		e.Scrape(t).Want(t, `
			placement_info{node="control-2",pve_host="pve3"} 1
			placement_info{node="control-2",pve_host="pve2"} absent
			placement_control_plane_nodes{pve_host="pve3"} 2
			host_loss_control_plane_survives{pve_host="pve3"} 0
			host_loss_control_plane_survives{pve_host="pve2"} 1`)
	}

	change(func(c *pvetest.Cluster) { c.Host("pve3").Offline, c.Host("pve3").Silent = true, true })
	for _, e := range exporters {
		e.Scrape(t).Want(t, `
			placement_info{node="control-2",pve_host="pve3",method="uuid"} 1
			guest_info{vmid="102",name="cp2"} 1
			guest_expected_running{vmid="102"} 1
			guest_running{vmid="102"} absent
			host_loss_quorum_survives{pve_host="pve1"} 0`)
	}
}
