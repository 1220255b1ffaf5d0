package page

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// startCluster has a node in each of the six VMs of pvetest.Small, and a database on worker3.
func startCluster(t *testing.T) *rig.Kubernetes {
	t.Helper()
	k := rig.StartKubernetes(t)
	for i := 1; i <= 3; i++ {
		control, worker := rig.Node(fmt.Sprint("cp", i), pvetest.UUID(100+i), "control-plane"), rig.Node(fmt.Sprint("worker", i), pvetest.UUID(110+i))
		control.Status.Capacity = rig.Resources("cpu=2 memory=4Gi pods=110")
		control.Status.Allocatable = control.Status.Capacity
		if i == 2 {
			worker.Status.Conditions = append(worker.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue})
		}
		k.AddNodes(t, control, worker)
	}
	db := rig.Pod("orders-0", "worker3", "cpu=1")
	db.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "orders", UID: "orders", Controller: new(true)}}
	db.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	k.AddPods(t, db)
	return k
}

// delay holds back each reply. A delay of an hour hangs.
func delay(d time.Duration) func(http.ResponseWriter, *http.Request) bool {
	return func(_ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-time.After(d):
			return false
		case <-r.Context().Done():
			return true
		}
	}
}

func delayProxmox(api *pvetest.Server, d time.Duration) {
	api.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool { return delay(d)(w, r) }
	})
}

// await reloads a page until the selector has the text.
func (b *browser) await(url, selector, text string) {
	b.t.Helper()
	rig.Eventually(b.t, time.Minute, func() error {
		run(b, chromedp.Navigate(url))
		if got := run(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector))); !strings.Contains(got, text) {
			return fmt.Errorf("%s of %s lacks %q:\n%.2000s", selector, url, text, got)
		}
		return nil
	})
}

func TestLiveSources(t *testing.T) {
	k := startCluster(t)
	cluster := pvetest.Small()
	cluster.Guests = append(cluster.Guests, pvetest.Guest{VMID: 300, Name: "ci", Host: "pve2", CPUs: 25, CPU: 0.92, Memory: 8 * pvetest.GiB, MemoryUsed: pvetest.GiB, Traffic: 1})
	cluster.Storages = append(cluster.Storages, pvetest.Storage{Name: "zfs", Kind: "zfspool", Content: "images", Total: 1000 * pvetest.GiB})
	cluster.Guest(113).Config = map[string]string{"scsi0": "zfs:vm-113-disk-0,size=32G"} // so worker3 must be drained
	cluster.Host("pve2").Pressure, cluster.Guest(112).Pressure = 62, 48
	cluster.Health.Host("pve2").NewKernel = true
	api, proxy := pvetest.NewServer(t, cluster), rig.StartProxy(t, k.Config)
	proxy.SetFault(delay(300 * time.Millisecond))
	e := rig.StartExporter(t, append(api.Flags("pve1"), proxy.Flag(t), "--kubernetes.max-staleness=6s", "--web.enable-node-detail")...)
	b, node, host := newBrowser(t), e.URL+"/clusters/kubernetes/nodes/worker2", e.URL+"/?pve_host=pve3"

	t.Log("Kubernetes is slow, and a VM starves a node")
	b.await(e.URL, ".findings", "It slows node worker2 (waits 48%)")
	b.await(e.URL, ".board", "needs a reboot")
	b.inspect("live")
	b.await(node, "#contention", "BY DISK")
	b.wantText("h1", "with findings")
	b.wantText("#findings", "DiskPressure", "Busiest: VM 300 (ci) with 23 cores")
	b.wantText("#conditions .warning", "true")
	b.inspect("live-node")
	b.await(host, "#verdict", "StatefulSet default/orders")
	b.await(host, "#plan", "drain worker3")
	b.inspect("live-plan")

	t.Log("A host dies")
	api.Update(func(s *pvetest.State) { s.Host("pve3").Offline = true })
	b.await(e.URL, ".beneath", "StatefulSet default/orders is down")
	b.inspect("live-offline")
	api.Update(func(s *pvetest.State) { s.Host("pve3").Offline = false })

	t.Log("Proxmox hangs, and Kubernetes is slow")
	delayProxmox(api, time.Hour)
	b.follow(chromedp.Navigate(host))
	b.wantText("#verdict", "cannot be known", "Proxmox source lab cannot give its status")
	b.follow(chromedp.Navigate(node))
	b.wantText("#findings", "Proxmox source lab is down", "DiskPressure")
	b.inspect("live-hung")

	t.Log("Kubernetes hangs, and Proxmox is slow")
	delayProxmox(api, 700*time.Millisecond)
	proxy.SetFault(delay(time.Hour))
	proxy.Cut()
	b.await(node, "h1", "Service Unavailable")
	b.wantText("main", "nodes of kubernetes are not known")
	b.inspect("live-unavailable")
	b.await(e.URL, ".hosts", "cannot be known")
	b.wantText(".findings", "Kubernetes source kubernetes")
}
