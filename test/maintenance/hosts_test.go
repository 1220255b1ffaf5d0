// Package maintenance follows a printed plan, with the real kubectl, scheduler and controllers.
package maintenance

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// With these set, the test binary is a program of a Proxmox host, and has the test answer for it.
const (
	answerVariable = "PVESTACK_TEST_HOSTS"
	hostVariable   = "PVESTACK_TEST_HOST"
)

func TestMain(m *testing.M) {
	address := os.Getenv(answerVariable)
	if address == "" {
		os.Exit(m.Run())
	}
	command := strings.Join(append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...), " ")
	resp, err := http.PostForm(address, url.Values{"host": {os.Getenv(hostVariable)}, "command": {command}})
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	_, err = io.Copy(os.Stdout, resp.Body)
	resp.Body.Close()
	if err != nil || resp.StatusCode != http.StatusOK {
		os.Exit(1)
	}
}

// hosts carry out Proxmox's commands on a pvetest cluster. What takes time there
// goes one step further each time that somebody asks about it.
type hosts struct {
	t       *testing.T
	server  *pvetest.Server
	kubelet *rig.Kubelet
	env     []string

	away     map[int]string // HA's guests that have left a host for its maintenance
	rebooted []string
}

func startHosts(t *testing.T, server *pvetest.Server, kubelet *rig.Kubelet) *hosts {
	t.Helper()
	h := &hosts{t: t, server: server, kubelet: kubelet, away: map[int]string{}}
	answers := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.Update(func(s *pvetest.State) {
			out, ok := h.run(s.Cluster, r.FormValue("host"), r.FormValue("command"))
			if !ok {
				t.Errorf("on host %q, %q is refused: %s", r.FormValue("host"), r.FormValue("command"), out)
				w.WriteHeader(http.StatusBadRequest)
			}
			fmt.Fprint(w, out)
		})
	}))
	t.Cleanup(answers.Close)

	dir := t.TempDir()
	self, err := os.Executable()
	rig.Must(t, err)
	for _, program := range []string{"qm", "pct", "ha-manager", "pvesh", "pvecm", "ceph", "hostname", "reboot"} {
		rig.Must(t, os.Symlink(self, filepath.Join(dir, program)))
	}
	rig.Must(t, os.Symlink(rig.WriteScript(t, "true"), filepath.Join(dir, "sleep")))
	rig.Must(t, os.Symlink(rig.Tool(t, "kubectl"), filepath.Join(dir, "kubectl")))
	h.env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "HOME=" + dir, answerVariable + "=" + answers.URL}
	return h
}

func (h *hosts) run(c *pvetest.Cluster, host, command string) (string, bool) {
	args := strings.Fields(command)
	switch {
	case host == "":
		return "this runs only on a host", false
	case args[0] == "qm" || args[0] == "pct":
		return h.runOnGuest(c, host, args)
	}
	switch ceph := c.Health.Ceph; command {
	case "hostname -s":
		return host + "\n", true
	case "pvesh get /nodes/" + host + "/tasks --source active --typefilter vzdump --output-format json":
		if i := slices.IndexFunc(c.Guests, func(g pvetest.Guest) bool { return g.Host == host && g.Lock == "backup" }); i >= 0 {
			c.Guests[i].Lock = ""
			return `[{"type":"vzdump"}]` + "\n", true
		}
		return "[]\n", true
	case "ceph osd set-group noout " + host:
		ceph.NoOutHosts = append(ceph.NoOutHosts, host)
	case "ceph osd unset-group noout " + host:
		ceph.NoOutHosts = slices.DeleteFunc(ceph.NoOutHosts, func(name string) bool { return name == host })
	case "ha-manager crm-command node-maintenance enable " + host:
		c.Host(host).Maintenance = true
	case "ha-manager crm-command node-maintenance disable " + host:
		c.Host(host).Maintenance = false
	case "ha-manager status":
		return h.haStatus(c), true
	case "reboot":
		if slices.ContainsFunc(c.Guests, func(g pvetest.Guest) bool { return g.Host == host && g.State != "stopped" }) || !slices.Contains(ceph.NoOutHosts, host) {
			return "a guest still runs, or noout is not set", false
		}
		h.rebooted = append(h.rebooted, host)
		c.StopHost(host)
	case "pvecm status":
		return h.boot(c, host), true
	default:
		return "no such command", false
	}
	return "", true
}

func (h *hosts) boot(c *pvetest.Cluster, host string) string {
	if !c.Host(host).Offline {
		return "Quorate:          Yes\n"
	}
	c.StartHost(host)
	for _, g := range c.Guests {
		if g.Host == host && g.Pool == "k8s" && g.State != "stopped" {
			h.kubelet.Revive(h.t, g.Name)
		}
	}
	return "Quorate:          No\n"
}

func (h *hosts) haStatus(c *pvetest.Cluster) string {
	var status strings.Builder
	for i := range c.Guests {
		g := &c.Guests[i]
		if g.HA == "" {
			continue
		}
		fmt.Fprintf(&status, "service vm:%d (%s, started)\n", g.VMID, g.Host)
		if home := h.away[g.VMID]; home != "" && !c.Host(home).Maintenance {
			c.Migrate(g.VMID, home)
			delete(h.away, g.VMID)
		} else if c.Host(g.Host).Maintenance && g.Lock == "" {
			h.away[g.VMID] = g.Host
			c.Migrate(g.VMID, "pve2")
		}
	}
	return status.String()
}

func (h *hosts) runOnGuest(c *pvetest.Cluster, host string, args []string) (string, bool) {
	vmid, _ := strconv.Atoi(args[2])
	g, verb, options := c.Guest(vmid), args[1], strings.Join(args[3:], " ")
	if g == nil || g.Host != host || (g.Kind == "lxc") != (args[0] == "pct") {
		return "no such guest here", false
	}
	switch live := map[string]string{"qm": "--online", "pct": "--restart"}[args[0]]; {
	case verb == "config":
		return map[bool]string{true: "lock: " + g.Lock + "\n"}[g.Lock != ""], true
	case g.Lock != "" || g.HA != "":
		return "it is locked, or HA's", false
	case verb == "migrate" && options == args[3]+" "+live && g.Config["scsi0"] != localDisk(vmid) && g.Config["usb0"] == "":
		c.Migrate(vmid, args[3])
	case verb == "shutdown" && g.State != "stopped":
		c.StopGuest(vmid)
		if g.Pool == "k8s" {
			h.kubelet.Kill(h.t, g.Name)
		}
	case verb == "start" && g.State == "stopped":
		c.StartGuest(vmid)
	default:
		return "that does not apply to this guest", false
	}
	return "", true
}

func localDisk(vmid int) string { return fmt.Sprintf("local-zfs:vm-%d-disk-0,size=32G", vmid) }
