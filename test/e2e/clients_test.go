package e2e

import (
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

func TestClientsThatSendNoBodyBlockNobody(t *testing.T) {
	t.Parallel()
	e := rig.StartExporter(t, "--demo")
	var idle []net.Conn
	for range 50 {
		conn, err := net.Dial("tcp", e.Address)
		rig.Must(t, err)
		defer conn.Close()
		fmt.Fprint(conn, "GET /metrics HTTP/1.1\r\nHost: exporter\r\nContent-Length: 1\r\n\r\n")
		idle = append(idle, conn)
	}
	time.Sleep(time.Second) // for each to reach its handler
	e.Scrape(t).Want(t, "cluster_quorate 1")

	for _, conn := range idle {
		rig.Must(t, conn.SetReadDeadline(time.Now().Add(soon)))
		if reply, err := io.ReadAll(conn); err != nil || !strings.HasPrefix(string(reply), "HTTP/1.1 400") {
			t.Fatalf("got %q, %v", reply, err)
		}
	}
}

func TestControlCharactersReachNoLogOrReply(t *testing.T) {
	t.Parallel()
	const name, replaced = `a\u001b[2J\u202eb`, "a\ufffd[2J\ufffdb"
	dump := rig.WriteFile(t, "dump.json", `{"kind": "Node", "metadata": {"name": "`+name+`"}, "spec": 7}`)
	for _, format := range []string{"logfmt", "json"} {
		var log strings.Builder
		cmd := exec.Command(rig.Binary(t), "collect", "--log.format="+format, "--kubernetes.dump="+dump)
		cmd.Stderr = &log
		rig.Must(t, cmd.Run())
		if got := strings.ReplaceAll(log.String(), `\ufffd`, "\ufffd"); !strings.Contains(got, replaced) {
			t.Errorf("got %q", got)
		}
	}

	e := rig.StartExporter(t, "--proxmox.dir="+t.TempDir()+"/a\x1b[2J\u202eb")
	if body, _ := rig.Get(t.Context(), e.URL+"/pve"); !strings.Contains(body, replaced) {
		t.Errorf("got %q", body)
	}
}
