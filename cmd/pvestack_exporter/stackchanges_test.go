package main

import (
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

const (
	nasConfig = "pve/nodes/pve2/qemu-server/150.conf"
	// The files do not show the vote of this stack's QDevice.
	acceptVote = "--accept=loss_unknown:what=quorum"
)

func (s stackFolder) scrape() seriestest.Scrape {
	return seriestest.Parse(s.t, s.run("collect").stdout)
}

func TestSeriesOfVolumesAndServers(t *testing.T) {
	copyStack(t, "talos-longhorn").scrape().Want(t, `
		host_loss_volume_down{pve_host="pve1",namespace="apps",claim="documents"} 1
		host_loss_volume_down{pve_host="pve2"} absent
		host_loss_volume_down{namespace="db"} absent
		host_drain_pods{pve_host="pve1",fate="refused"} 1
		host_drain_pods{pve_host="pve2",fate="refused"} absent
		storage_server_info absent`)
	copyStack(t, "kubeadm-rook").scrape().Want(t, `
		host_loss_volume_down{pve_host="pve1",claim="grafana"} 1
		host_loss_volume_down{pve_host="pve3"} absent`)
	copyStack(t, "k3s-nas").scrape().Want(t, `
		storage_server_info{storage="nas",pve_host="pve2",vmid="150"} 1
		host_loss_volume_down{pve_host="pve2",claim="photos"} 1
		host_loss_volume_down{pve_host="pve1"} absent
		placement_nodes{pve_host="pve2"} 1`)
}

func TestWhoHasTheServersAddress(t *testing.T) {
	untagged := func() stackFolder {
		s := copyStack(t, "k3s-nas", acceptVote)
		s.replace(nasConfig, "tags: .*\n", "")
		return s
	}
	s := untagged()
	s.ask("report", "--host=pve2").want(t, "unknown", "server", "192.0.2.50", "could be VM 150 (nas).", "add the tag")
	s.ask("plan", "--host=pve2").want(t, "unknown", "192.0.2.50")
	s.ask("report", "--host=pve2", "--accept=not_checked:address=192.0.2.50").want(t, "yes|cost")

	for _, line := range []string{"ipconfig0: ip=192.0.2.50/24", "tags: 192.0.2.50"} {
		s = untagged()
		s.replace(nasConfig, "name: nas", "name: nas\n"+line)
		s.ask("report", "--host=pve2").want(t, "no", "loss_storage", "!not_checked server")
	}

	t.Log("a guest with another address is not the server")
	s = untagged()
	s.replace(nasConfig, "name: nas", "name: nas\nipconfig0: ip=192.0.2.77/24")
	s.ask("report", "--host=pve2").want(t, "yes|cost", "!192.0.2.50")

	t.Log("a name, in any case and with a port")
	s = untagged()
	s.replace("pve/storage.cfg", "192.0.2.50", "NAS.example.org:2049")
	s.ask("report", "--host=pve2").want(t, "no", "storage nas, which VM 150")

	t.Log("the host itself")
	s = untagged()
	s.replace("pve/storage.cfg", "192.0.2.50", "192.0.2.12")
	s.ask("report", "--host=pve2").want(t, "no", "storage nas, which the host pve2 serves")
	s.ask("plan", "--host=pve2").want(t, "no", "loss_storage")
}

func TestChainIsFollowedToItsEnd(t *testing.T) {
	s := copyStack(t, "k3s-nas", acceptVote)
	// Prometheus runs on pve1, on a node whose disk is on the NAS of pve2. Now the router has its disk there too.
	s.replace("pve/nodes/pve1/qemu-server/100.conf", "local-zfs:", "nas:")
	s.ask("report", "--host=pve2").want(t, "no", "monitoring/prometheus-kps", "takes away the disks of VM 100",
		"a volume of Deployment apps/media")
}

func TestServerThatMigratesLiveTakesNothing(t *testing.T) {
	s := copyStack(t, "rke2-ceph", "--accept=not_checked:what=ceph")
	s.write("pve/storage.cfg", s.read("pve/storage.cfg")+"\nnfs: nas\n\tserver 192.0.2.112\n\tcontent images\n")
	s.replace("pve/nodes/pve4/qemu-server/122.conf", "scsi0: [a-z-]+:", "scsi0: nas:")
	s.ask("report", "--host=pve2").want(t, "no", "storage nas, which VM 112")
	s.ask("plan", "--host=pve2").want(t, "yes", "!loss_storage")
}

func TestVolumeServedByAPod(t *testing.T) {
	served := func(address string) stackFolder {
		s := copyStack(t, "talos-longhorn")
		s.editObjects(`"name":"wiki-689b4185c-ea98f"`, `"volumes":\[`, `"volumes":[{"name":"n","nfs":{"server":"`+address+`"}},`)
		return s
	}
	for _, address := range []string{"10.96.0.9", "nfs.apps.svc.cluster.local"} {
		s := served(address)
		s.ask("report", "--host=pve3").want(t, "unknown", "Services are not read")
		s.addObject(`{"apiVersion":"v1","kind":"Service","metadata":{"name":"nfs","namespace":"apps"},` +
			`"spec":{"clusterIP":"10.96.0.9","selector":{"app":"git"}}}`)
		s.ask("report", "--host=pve3").want(t, "no", "the Service apps/nfs")
		s.ask("report", "--host=pve2").want(t, "cost")
		s.ask("plan", "--host=pve3").want(t, "yes")
	}
}

func TestDriverThatIsNotUnderstood(t *testing.T) {
	s := copyStack(t, "talos-longhorn")
	s.editObjects(`"kind":"PersistentVolume",.*"name":"git"`, "driver.longhorn.io", "csi.example.org")
	s.ask("report", "--host=pve2").want(t, "unknown", "volume_driver", "not_checked:driver=csi.example.org")
	s.ask("report", "--host=pve2", "--accept=not_checked:driver=csi.example.org").want(t, "cost")
}

func TestStackWithoutAKindGivesNoBetterAnswer(t *testing.T) {
	for stack, kinds := range map[string][]string{
		"talos-longhorn": {"Volume", "Replica", "Setting", "PersistentVolume", "PersistentVolumeClaim", "Pod", "PodDisruptionBudget"},
		"kubeadm-rook":   {"CephCluster", "CephBlockPool", "PersistentVolume", "PersistentVolumeClaim", "Pod", "PodDisruptionBudget"},
	} {
		for _, kind := range kinds {
			t.Run(stack+" "+kind, func(t *testing.T) {
				s := copyStack(t, stack)
				s.dropKind(kind)
				s.ask("report", "--host=pve1").want(t, "no|unknown")
				s.ask("plan", "--host=pve1").want(t, "no|unknown", "!loosen")
			})
		}
	}
}

func TestBudgetOfAnOperatorWhoseObjectsAreMissing(t *testing.T) {
	s := copyStack(t, "operator-lifts-its-budget")
	for _, dump := range []string{"dump.json", "rook.json"} {
		s.write("dump.json", s.read(dump))
		s.ask("report", "--host=a").want(t, "unknown", "replicas", "!loosen", "!loss_single_pod")
		s.ask("plan", "--host=a").want(t, "unknown", "replicas", "!loosen")
		s.ask("report", "--whole").want(t, "no", "replicas")
	}
}

func TestRookWithTheHostAsItsFailureDomain(t *testing.T) {
	s := copyStack(t, "kubeadm-rook")
	for node, host := range map[string]string{"w1": "pve1", "w2": "pve1", "w3": "pve2", "w4": "pve3"} {
		s.editObjects(`"ceph-osd-id"`, `"topology-location-host":"`+node+`"`, `$0,"topology-location-zone":"`+host+`"`)
	}
	s.editObjects(`CephBlockPool`, `"failureDomain":"host"`, `"failureDomain":"zone"`)
	s.ask("report", "--host=pve1").want(t, "cost")
	s.ask("plan", "--host=pve1").want(t, "yes")

	t.Log("and with groups that are not clean")
	s.editObjects(`"kind":"CephCluster","metadata"`, `"health":"HEALTH_OK"`,
		`"health":"HEALTH_WARN","details":{"PG_DEGRADED":{"message":"x"}}`)
	s.ask("report", "--host=pve2").want(t, "no", "placement groups are not clean")
	s.ask("report", "--whole").want(t, "no", "rook_degraded")
}

func TestWholeMeansWhole(t *testing.T) {
	const ready, notReady = `"Ready","status":"True"`, `"Ready","status":"False"`
	for _, test := range []struct{ stack, match, pattern, replacement, check string }{
		{"talos-longhorn", `"pvcName":"git"`, `"robustness":"healthy"`, `"robustness":"degraded"`, "volume_degraded"},
		{"talos-longhorn", `"name":"kube-apiserver-cp2"`, ready, notReady, "control_plane_member_down"},
		{"talos-longhorn", `"metadata":{"name":"pg-3".*"nodeName"`, ready, notReady, "replica_not_ready"},
		{"kubeadm-rook", `"name":"rook-ceph-mon-b-`, ready, notReady, "mon.b is down"},
		{"kubeadm-rook", `"name":"rook-ceph-osd-4-`, ready, notReady, "osd.4 is down"},
		{
			"kubeadm-rook", `"name":"rook-ceph-osd",`, `"name":"rook-ceph-osd",(.*)"key":"app"`,
			`"name":"rook-ceph-osd-host-w1",$1"key":"topology-location-host"`, "not clean",
		},
	} {
		s := copyStack(t, test.stack)
		s.ask("report", "--whole").want(t, "yes")
		s.editObjects(test.match, test.pattern, test.replacement)
		s.ask("report", "--whole").want(t, "no", test.check)
	}
}

func TestReportNamesWhatStaysDownAndCountsTheRest(t *testing.T) {
	loss := copyStack(t, "talos-longhorn").ask("report", "--host=pve1")
	loss.want(t, "no", "workloads of one pod until they restart elsewhere", "!instance-manager-",
		"monitoring/prometheus-kps: its only pod runs there, and may stay down until that node is back. It is a part of the monitoring",
		"monitoring/grafana: its only pod runs there, and may stay down")
	if n := strings.Count(loss.text(), " loss_single_pod "); n != 5 {
		t.Errorf("%d findings of single pods:\n%s", n, loss.text())
	}
	copyStack(t, "kubeadm-rook").ask("report", "--host=pve2").want(t, "cost", "!rook-ceph-osd-", "!crashcollector", "!rook-ceph-mon-b")
}

func TestHostPathStaysBehind(t *testing.T) {
	s := copyStack(t, "kubeadm-rook")
	s.editObjects(`"name":"web-7e14f3a71-659a7"`, `"containers"`, `"volumes":[{"name":"d","hostPath":{"path":"/srv/web"}}],"containers"`)
	s.ask("report", "--host=pve2").want(t, "cost", "loss_host_path", "/srv/web stays behind")
	s.ask("plan", "--host=pve2").want(t, "yes", "/srv/web stays behind")
}

func TestOneBudgetOverStrimzisPools(t *testing.T) {
	s := copyStack(t, "rke2-ceph", "--accept=not_checked:what=ceph")
	s.ask("report", "--host=pve3").want(t, "cost", "!loss_budget")
	s.editObjects(`"metadata":{"name":"events-broker-1"`, `"Ready","status":"True"`, `"Ready","status":"False"`)
	s.ask("report", "--host=pve3").want(t, "no", "kafka/events-kafka")
}

func TestMemberWhoseEtcdIsDown(t *testing.T) {
	s := copyStack(t, "etcd-down-on-ready-node")
	s.ask("report", "--host=a").want(t, "no", "loss_control_plane", "Bring back cp3")
	s.ask("report", "--host=b").want(t, "no")
	s.ask("report", "--host=c").want(t, "yes")
	s.ask("report", "--whole").want(t, "no", "cp3")
}

func TestControlPlanesOfOtherDistributions(t *testing.T) {
	const roles = `"node-role.kubernetes.io/control-plane":"true","node-role.kubernetes.io/master":"true"`
	k3s := func() stackFolder { return copyStack(t, "k3s-external-datastore") }

	t.Log("k3s with an external datastore needs one server")
	s := k3s()
	s.ask("report", "--host=a").want(t, "unknown", "datastore", "!loss_control_plane")
	s.ask("report", "--host=a", "--accept=not_checked:what=datastore").want(t, "yes")

	t.Log("with embedded etcd it needs a majority")
	s.editObjects("k3s1", roles, roles+`,"node-role.kubernetes.io/etcd":"true"`)
	s.ask("report", "--host=a").want(t, "no", "loss_control_plane", "!datastore")

	t.Log("a lone server has SQLite, unless its flags say otherwise")
	s = k3s()
	s.editObjects(`"name":"s2"`, ","+roles, "")
	s.ask("report", "--host=b").want(t, "yes")
	s.editObjects(`"name":"s1"`, `"labels"`,
		`"annotations":{"k3s.io/node-args":"[\"server\",\"--datastore-endpoint\",\"********\"]"},"labels"`)
	s.ask("report", "--host=b").want(t, "unknown", "datastore")

	t.Log("MicroK8s has one voter among two members, and three among three")
	s = k3s()
	s.editObjects("k3s1", `\+k3s1`, "")
	s.editObjects(`"kind":"Node"`, roles, `"node.kubernetes.io/microk8s-controlplane":"microk8s-controlplane"`)
	s.ask("report", "--host=a").want(t, "unknown", "which of its members vote")
	s.ask("report", "--host=c").want(t, "yes")
	s.editObjects(`"name":"w",`, `"labels":{`, `"labels":{"node.kubernetes.io/microk8s-controlplane":"microk8s-controlplane",`)
	s.ask("report", "--host=a").want(t, "yes")

	t.Log("a guest that is no node could be a controller of k0s")
	s = k3s()
	s.editObjects("k3s1", "k3s1", "k0s")
	s.editObjects(`"name":"s2"`, ","+roles, "")
	s.editObjects(`"kind":"Node".*"name":"s1"|"name":"web-1"`, ".+", "")
	s.ask("report", "--host=a").want(t, "unknown", "k0s")
	s.ask("report", "--host=b").want(t, "yes")

	t.Log("kubeadm without etcd pods")
	s = copyStack(t, "kubeadm-rook")
	s.editObjects(`"name":"etcd-cp`, ".+", "")
	s.ask("report", "--host=pve2").want(t, "unknown", "datastore")
}
