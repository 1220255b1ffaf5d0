package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// BenchmarkScale joins the largest supported stack, and a tenth of it, from files.
func BenchmarkScale(b *testing.B) {
	for _, tenths := range []int{1, 10} {
		nodes := 500 * tenths
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			dir := pvetest.Large(hosts, 1_000*tenths).Write(b, b.TempDir())
			dump := writeDump(b, nodes, 15_000*tenths, 2_000*tenths)
			// The files do not move on while they are measured.
			c := launch(b, nil, "--proxmox.dir="+dir, "--proxmox.max-sample-age=0s", "--kubernetes.dump="+dump)
			c.prefix, c.series = "pvestack_placement_info{", nodes
			c.await(b, time.Second)
			c.measure(b)
		})
	}
}

func writeDump(b *testing.B, nodes, pods, gameServers int) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "dump.json")
	file, err := os.Create(path)
	rig.Must(b, err)
	out := bufio.NewWriter(file)
	encoder := json.NewEncoder(out)
	for i := range nodes {
		rig.Must(b, encoder.Encode(realNode(i)))
	}
	for i := range pods {
		pod := plainPod(i, nodes)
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
