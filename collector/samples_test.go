package collector_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// The values here were read off the sample files, or printed by kubectl.

func scrapeFolder(t *testing.T, name string) seriestest.Scrape {
	t.Helper()
	source := config.Proxmox{Dir: seriestest.Samples(t, name), MaxSampleAge: new(config.Duration(0))}
	return scrapeQuietly(t, &config.Config{Proxmox: []config.Proxmox{source}})
}

func scrapeDump(t *testing.T, name string) seriestest.Scrape {
	t.Helper()
	return scrapeQuietly(t, &config.Config{Kubernetes: []config.Kubernetes{{Dumps: config.List{seriestest.Samples(t, name)}}}})
}

func scrapeQuietly(t *testing.T, c *config.Config) seriestest.Scrape {
	t.Helper()
	e := stacktest.Start(t, c)
	scrape := e.Scrape(t)
	if e.Log() != "" {
		t.Errorf("good input was logged:\n%s", e.Log())
	}
	return scrape
}

func TestSamplePVE9(t *testing.T) {
	scrapeFolder(t, "proxmox/pve9").Want(t, `
		cluster_quorate{pve_cluster="pve"} 1
		cluster_imbalance_ratio 0
		host_cpu_usage_cores 4.126021003500576
		host_cpu_iowait_ratio 0.137443959958239
		host_load1 6.51
		host_boot_timestamp_seconds 1773138475
		host_memory_capacity_bytes 66921267200
		host_memory_usage_bytes 21282435072
		host_memory_available_bytes 45638832128
		host_zfs_arc_bytes 3840
		host_swap_capacity_bytes 8589930496
		host_swap_usage_bytes 0
		host_rootfs_capacity_bytes 100861726720
		host_rootfs_usage_bytes 38569791488
		host_network_receive_bytes_total 671524392352
		host_network_transmit_bytes_total 606808309307
		host_pressure_ratio{resource="cpu",stall="some"} 0.0508
		host_pressure_ratio{resource="cpu",stall="full"} absent
		host_pressure_ratio{resource="io",stall="some"} 0.2783
		host_pressure_ratio{resource="io",stall="full"} 0.2126
		host_guests{kind="lxc",state="running"} 2
		host_guests{kind="qemu",state="stopped"} 3
		host_cpu_allocation_ratio 1.375
		guest_memory_capacity_bytes{vmid="103"} 8589934592
		guest_memory_usage_bytes{vmid="103"} 8618547200
		guest_memory_host_usage_bytes{vmid="105"} 2427161600
		guest_memory_host_usage_bytes{vmid="100"} absent
		guest_disk_usage_bytes{vmid="100"} 130913685504
		guest_disk_usage_bytes{vmid="103"} absent
		guest_network_receive_bytes_total{vmid="100"} 8851852227
		guest_network_transmit_bytes_total{vmid="100"} 344520319
		guest_disk_read_bytes_total{vmid="100"} 4377273344
		guest_disk_written_bytes_total{vmid="100"} 1431957504
		guest_pressure_ratio{vmid="100",resource="io",stall="full"} 0.2838
		guest_info{vmid="108",name="guest-103"} 1
		guest_cpu_usage_cores{vmid="108"} absent
		guest_ha_state{vmid="103",sid="vm:103",state="started"} 1
		guest_expected_running{vmid="103"} 1
		guest_expected_running{vmid="105"} absent
		host_ha_lrm_timestamp_seconds 1773171731
		storage_usage_bytes{storage="local-lvm"} 515223698853
		host_loss_quorum_survives 0`)
}

func TestSamplePVE7(t *testing.T) {
	scrapeFolder(t, "proxmox/pve7").Want(t, `
		host_cpu_capacity_cores{pve_host="pve"} 24
		host_memory_usage_bytes{pve_host="pve"} 27783458816
		host_pressure_ratio absent
		host_state{pve_host="pve2"} absent
		host_guests{pve_host="pve",kind="qemu",state="stopped"} 7
		guest_info{vmid="106",name="VM 106"} 1
		guest_info{vmid="203",template="true"} 1
		guest_running{vmid="203"} absent
		guest_*{vmid="501"} absent
		storage_capacity_bytes{storage="store-5"} 7738994196480`)
}

func TestSampleAPI(t *testing.T) {
	dir := seriestest.Samples(t, "proxmox/api")
	server := pvetest.NewServer(t, pvetest.Small())
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			switch name := strings.TrimPrefix(r.URL.Path, "/api2/json/cluster/"); {
			case name == "status", name == "resources":
				http.ServeFile(w, r, filepath.Join(dir, "cluster-"+name+".json"))
			case strings.Contains(name, "/nodes/"):
				pvetest.Refuse(w, 501, "Not in the sample")
			default:
				return false
			}
			return true
		}
	})
	stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t).Want(t, `
		source_up{part="status",pve_cluster="prd"} 1
		source_errors_total{part="status",reason="skipped"} 0
		host_state{pve_host="node3",state="online"} 1
		host_cpu_usage_cores{pve_host="node3"} 3.6840237410512
		host_memory_usage_bytes{pve_host="node2"} 63819849728
		host_cpu_allocation_ratio{pve_host="node2"} 0.6875
		guest_info{vmid="106",name="vm3",pve_host="node3",tags="cluster;lb"} 1
		guest_info{vmid="104",template="true"} 1
		guest_memory_usage_bytes{vmid="101"} 17032423424
		guest_disk_written_bytes_total{vmid="110"} 4620150258688
		guest_running{vmid="100"} 0
		guest_network_receive_bytes_total{vmid="100"} absent
		storage_info{pve_host="node1",storage="cephfs",kind="cephfs",shared="true",content="backup;iso;vztmpl"} 1
		storage_usage_bytes{pve_host="node2",storage="local-lvm"} 371078053704`)
}

func TestSampleCapturedCluster(t *testing.T) {
	scrape := scrapeDump(t, "kubernetes/captured")
	for node, want := range map[string][5]float64{
		"001": {35, 2.54, 1.6, 1216 << 20, 1492 << 20},
		"002": {11, 2.09, 2.4, 1040 << 20, 1536 << 20},
		"003": {11, 2.09, 2.4, 1040 << 20, 1536 << 20},
	} {
		scrape.Want(t, fmt.Sprintf(`
			node_pods{%[1]s} %[2]v
			node_resource_requests{%[1]s,resource="cpu",unit="core"} %[3]v
			node_resource_limits{%[1]s,resource="cpu"} %[4]v
			node_resource_requests{%[1]s,resource="memory",unit="byte"} %[5]v
			node_resource_limits{%[1]s,resource="memory"} %[6]v`,
			`node="troubleshoot-demo-`+node+`"`, want[0], want[1], want[2], want[3], want[4]))
	}
}

func TestSampleEdgeCases(t *testing.T) {
	scrape := scrapeDump(t, "kubernetes/edge-cases.json")
	for node, millicores := range map[string]float64{
		"init-larger": 500, "sidecar": 300, "sidecar-then-init": 700, "overhead": 350, "pod-level": 1000, "resize-down": 500,
		"resize-deferred": 2000, "resize-infeasible": 500, "resize-swap": 600, "terminating": 100, "phase-unknown": 100, "succeeded": 0,
	} {
		scrape.Want(t, fmt.Sprintf(`
			node_resource_requests{node=%[1]q,resource="cpu"} %[2]v
			node_resource_requests_ratio{node=%[1]q,resource="cpu"} %[3]v`, node, millicores/1000, millicores/3900))
	}
}

func TestSampleGameServers(t *testing.T) {
	scrapeDump(t, "kubernetes/gameservers.yaml").Want(t, `
		gameservers_state{set="minecraft",state="Ready"} 3
		gameservers_state{set="minecraft",state="Unknown"} 1
		gameservers_state{set="minecraft",state="Deleting"} 0
		gameservers_state{set="",state="Ready"} 1
		gameservers_ops_state{set="minecraft",ops_state="kill"} 1
		gameservers_ops_state{set="minecraft",ops_state="Kill"} 0
		gameservers_network_state{set="minecraft",network_state="Ready"} 2
		gameservers_added_total{set="minecraft"} 0
		gameserver_info{gameserver="minecraft-0",node=""} 1
		gameserver_deletion_priority{gameserver="minecraft-1"} 10
		gameserver_deletion_priority{gameserver="minecraft-2"} -5
		gameserver_deletion_priority{gameserver="minecraft-4"} absent
		gameserver_deletion_priority{gameserver="minecraft-5"} 0
		gameserver_deletion_priority{gameserver="minecraft-6"} 0
		node_info absent`)
}
