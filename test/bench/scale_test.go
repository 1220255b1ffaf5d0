package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// BenchmarkScale joins the largest supported stack, and a tenth of it, from files.
func BenchmarkScale(b *testing.B) {
	for _, tenths := range []int{1, 10} {
		b.Run(fmt.Sprint(500*tenths, "-nodes"), func(b *testing.B) {
			all := launchWithBaseline(b, tenths)
			measure(b, all)
			report(b, all)
		})
	}
}

// launchWithBaseline starts the exporter, and then the baseline if there is one, on some tenths of the largest stack.
// It returns once each has simulated the loss of every host.
func launchWithBaseline(b *testing.B, tenths int) []*contender {
	b.Helper()
	cluster := largeCluster(1_000 * tenths)
	dir := cluster.Write(b, b.TempDir())
	flags := sourceFlags(dir, writeDump(b, 500*tenths, 15_000*tenths, 2_000*tenths))
	all := []*contender{launch(b, nil, flags...)}
	all[0].change = func() {
		cluster.Tick()
		cluster.WriteStatistics(b, dir)
	}
	if path, ok := peer(b, "an earlier pvestack_exporter", "PVESTACK_BENCH_BASELINE"); ok {
		all = append(all, launchBinary(b, "baseline", path, nil, flags...))
	}
	for _, c := range all {
		c.prefix, c.series = "pvestack_host_loss_safe{", hosts
		c.await(b, time.Second)
	}
	return all
}

// BenchmarkShapes sets the plain stack beside those that could make the work grow with its square.
func BenchmarkShapes(b *testing.B) {
	const nodes = 5_000
	var all []*contender
	for _, shape := range []struct {
		name, prefix string
		guest        func(c *pvetest.Cluster, i int)
		node         func(n *corev1.Node, i int)
	}{
		{name: "plain", prefix: "pvestack_placement_info{"},
		{
			name: "one-first-label", prefix: "pvestack_placement_info{",
			guest: func(c *pvetest.Cluster, i int) { c.Guests[i].Name = fmt.Sprint("node.site-", i) },
			node:  func(n *corev1.Node, i int) { n.Name = fmt.Sprint("node.site-", i) },
		},
		{
			name: "one-uuid", prefix: "pvestack_placement_unmatched{",
			guest: func(c *pvetest.Cluster, i int) { c.Guests[i].UUID = pvetest.UUID(0) },
			node:  func(n *corev1.Node, _ int) { n.Status.NodeInfo.SystemUUID = pvetest.UUID(0) },
		},
		{
			name: "a-job-for-each-guest", prefix: "pvestack_placement_info{",
			guest: func(c *pvetest.Cluster, i int) {
				c.BackupJobs = append(c.BackupJobs[:i], pvetest.BackupJob{VMIDs: strconv.Itoa(c.Guests[i].VMID)})
			},
		},
	} {
		cluster, made := largeCluster(guests), realNodes(nodes)
		for i := 0; shape.guest != nil && i < guests; i++ {
			shape.guest(cluster, i)
		}
		for i := 0; shape.node != nil && i < nodes; i++ {
			shape.node(made[i], i)
		}
		c := launch(b, nil, fileFlags(b, cluster, writeDumpOf(b, made, 150_000, 20_000))...)
		c.name, c.prefix, c.series = shape.name, shape.prefix, nodes
		c.await(b, time.Second)
		all = append(all, c)
	}
	measure(b, all)
	report(b, all)
}

func fileFlags(b *testing.B, c *pvetest.Cluster, dump string) []string {
	b.Helper()
	return sourceFlags(c.Write(b, b.TempDir()), dump)
}

// sourceFlags takes samples of any age, since the files' clock does not keep up with the real one.
func sourceFlags(dir, dump string) []string {
	return []string{"--proxmox.dir=" + dir, "--proxmox.max-sample-age=0s", "--kubernetes.dump=" + dump}
}

func writeDump(b *testing.B, nodes, pods, gameServers int) string {
	b.Helper()
	return writeDumpOf(b, realNodes(nodes), pods, gameServers)
}

func writeDumpOf(b *testing.B, nodes []*corev1.Node, pods, gameServers int) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "dump.json")
	file, err := os.Create(path)
	rig.Must(b, err)
	out := bufio.NewWriter(file)
	// Without this list, no host with a Ready pod is known to be safe.
	fmt.Fprintln(out, `{"apiVersion":"policy/v1","kind":"PodDisruptionBudgetList","items":[]}`)
	encoder := json.NewEncoder(out)
	for _, node := range nodes {
		rig.Must(b, encoder.Encode(node))
	}
	for i := range pods {
		pod := plainPod(i, len(nodes))
		pod.Spec.NodeName = nodes[i%len(nodes)].Name
		if i < gameServers {
			set := fmt.Sprint("game-", i/100)
			pod.Labels["game.kruise.io/owner-gss"] = set
			fmt.Fprintf(out, `{"apiVersion":"game.kruise.io/v1alpha1","kind":"GameServer","metadata":{"name":%q,"namespace":"default",`+
				`"labels":{"game.kruise.io/owner-gss":%q}},"spec":{"opsState":"Allocated"},"status":{"currentState":"Ready"}}`, pod.Name, set)
		}
		rig.Must(b, encoder.Encode(pod))
	}
	rig.Must(b, out.Flush())
	rig.Must(b, file.Close())
	return path
}
