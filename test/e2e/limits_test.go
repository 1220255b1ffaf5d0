package e2e

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// huge makes a sparse file of 8 GiB that begins with start.
func huge(t *testing.T, path, start string) string {
	t.Helper()
	rig.Must(t, os.WriteFile(path, []byte(start), 0o600))
	rig.Must(t, os.Truncate(path, 8<<30))
	return path
}

// flood sends start, then filler until the client hangs up or 1 GiB has gone.
func flood(w http.ResponseWriter, start, filler string) bool {
	chunk := bytes.Repeat([]byte(filler), 1<<20/len(filler))
	_, err := w.Write([]byte(start))
	for sent := 0; err == nil && sent < 1<<30; sent += len(chunk) {
		_, err = w.Write(chunk)
	}
	return true
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	scratch := func(name string) string { return filepath.Join(t.TempDir(), name) }
	folder := pvetest.Small().Write(t, t.TempDir())
	huge(t, filepath.Join(folder, ".rrd"), "")
	proxmox := func(start, filler string) []string {
		server := pvetest.NewServer(t, pvetest.Small())
		server.Update(func(s *pvetest.State) {
			s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
				return strings.HasSuffix(r.URL.Path, "/cluster/resources") && flood(w, start, filler)
			}
		})
		return server.Flags("pve1")
	}
	kubernetes := func(contentType, start string) []string {
		proxy := rig.StartProxy(t, &rest.Config{Host: "https://" + rig.FreeAddress(t)})
		proxy.SetFault(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Type", contentType)
			return flood(w, start, " ")
		})
		return []string{proxy.Flag(t)}
	}

	for name, test := range map[string]struct {
		flags []string
		want  string
	}{
		"RRD dump":      {[]string{"--proxmox.dir=" + folder}, "limit of 32MiB"},
		"JSON dump":     {[]string{"--kubernetes.dump=" + huge(t, scratch("a.json"), "{")}, "limit of 4GiB"},
		"YAML dump":     {[]string{"--kubernetes.dump=" + huge(t, scratch("a.yaml"), "kind:")}, "limit of 64MiB"},
		"config file":   {[]string{"--config.file=" + huge(t, scratch("config.yml"), "")}, "limit of 4MiB"},
		"token file":    {[]string{"--proxmox.url=" + rig.FreeAddress(t), "--proxmox.token-file=" + huge(t, scratch("token"), "")}, "limit of 1MiB"},
		"Proxmox reply": {proxmox(`{"data":[`, `{"type":"sdn","name":"`+strings.Repeat("x", 1000)+`"},`), "limit of 64MiB"},
		"Proxmox row":   {proxmox(`{"data":[{"name":"`, "x"), "limit of 1048576 bytes in one row"},
		"Proxmox rows":  {proxmox(`{"data":[`, `{"type":"qemu","node":"pve1","vmid":1},`), "limit of 100000 guests"},
		"JSON page":     {kubernetes("application/json", "{"), "limit of 64MiB"},
		"protobuf page": {kubernetes("application/vnd.kubernetes.protobuf", string(binary.BigEndian.AppendUint32(nil, 1<<31))), "limit of 64MiB"},
	} {
		// The cap is on the data segment, since Go reserves far more address space than it uses.
		args := append([]string{"-c", `ulimit -d 1000000 && exec "$@"`, "sh", rig.Binary(t), "collect"}, test.flags...)
		output, err := exec.Command("sh", args...).CombinedOutput()
		if err == nil || !bytes.Contains(output, []byte(test.want)) || bytes.Contains(output, []byte("fatal error")) {
			t.Errorf("%s: want %q, got %v:\n%.1500s", name, test.want, err, output)
		}
	}
}
