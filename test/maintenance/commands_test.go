package maintenance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// reply is the result of a command.
type reply struct {
	status int
	output string
	takes  int // seconds
}

func printed(format string, args ...any) reply {
	return reply{output: fmt.Sprintf(format+"\n", args...)}
}

// died is how Proxmox's tools fail: with the status that ssh has for a lost session.
func died() reply { return reply{status: 255} }

func (h *hosts) unknown(program string, args []string) reply {
	h.harm("there is no such command: %s %q", program, args)
	return reply{status: 127}
}

// run carries out a command on a host.
func (h *hosts) run(host, program string, args []string) reply {
	m := h.machines[host]
	if slices.Contains([]string{"qm", "pct", "pvesh", "ha-manager", "pvecm"}, program) && m.state != "running" {
		return died() // the cluster's file system is not mounted
	}
	switch program {
	case "qm", "pct":
		return h.runOnGuest(host, program, args)
	case "pvesh":
		return h.pvesh(args)
	case "ha-manager":
		return h.ha.run(args)
	case "ceph":
		return h.ceph(args)
	}
	switch command := strings.Join(append([]string{program}, args...), " "); {
	case command == "hostname -s":
		return printed("%s", host)
	case command == "sysctl -n kernel.random.boot_id":
		return printed("%s", pvetest.UUID(m.boots))
	case command == "pvecm status":
		return printed("Quorate:          Yes")
	case command == "systemctl is-system-running":
		return printed("%s", m.state)
	case strings.HasPrefix(command, "systemctl is-active --quiet "):
		if m.state == "starting" || !slices.Contains([]string{"pveproxy", "pve-ha-lrm"}, args[2]) {
			return reply{status: 3}
		}
	case command == "reboot":
		h.reboot(host)
	case command == "apt-get update" || command == "apt-get dist-upgrade --yes --download-only":
	case program == "systemd-run" && strings.Contains(command, " apt-get dist-upgrade --yes "):
		h.wantEmpty(host, "upgrade")
		h.record("upgrade", host)
		return reply{takes: upgradeTime}
	default:
		return h.unknown(program, args)
	}
	return reply{}
}

func (h *hosts) ceph(args []string) reply {
	ceph := h.cluster.Health.Ceph
	host := args[len(args)-1]
	switch strings.Join(args[:len(args)-1], " ") {
	case "osd set-group noout":
		ceph.NoOutHosts = slices.Compact(append(ceph.NoOutHosts, host))
	case "osd unset-group noout":
		ceph.NoOutHosts = slices.DeleteFunc(ceph.NoOutHosts, func(name string) bool { return name == host })
	default:
		return h.unknown("ceph", args)
	}
	return reply{}
}

func option(args []string, name string) string {
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

func statusOf(g *pvetest.Guest) string {
	if isRunning(g) {
		return "running"
	}
	return "stopped"
}

func (h *hosts) pvesh(args []string) reply {
	if args[0] != "get" || option(args, "--output-format") != "json" {
		return h.unknown("pvesh", args)
	}
	if args[1] == "/cluster/ha/status/manager_status" {
		return h.ha.managerStatus()
	}
	path := strings.SplitN(strings.TrimPrefix(args[1], "/nodes/"), "/", 4) // the host, the kind, the VMID and the rest
	if len(path) == 2 && path[1] == "tasks" && option(args, "--source") == "active" {
		for _, t := range h.tasks {
			vmid := option(args, "--vmid")
			if t.host == path[0] && t.kind == option(args, "--typefilter") && (vmid == "" || vmid == strconv.Itoa(t.vmid)) {
				return printed(`[{"id":"%d","type":%q}]`, t.vmid, t.kind)
			}
		}
		return printed("[]")
	}
	if len(path) < 4 {
		return h.unknown("pvesh", args)
	}
	switch g := h.guestOn(path[0], path[2], path[1] == "lxc"); {
	case g == nil:
		return died()
	case path[3] == "status/current":
		return printed(`{"status":%q,"vmid":%d}`, statusOf(g), g.VMID)
	case path[3] == "config" && g.Lock != "":
		return printed(`{"lock":%q}`, g.Lock)
	case path[3] == "config":
		return printed("{}")
	}
	return h.unknown("pvesh", args)
}

// guestOn returns nil unless the host has such a guest.
func (h *hosts) guestOn(host, vmid string, isContainer bool) *pvetest.Guest {
	for _, g := range h.guestsOn(host) {
		if strconv.Itoa(g.VMID) == vmid && (g.Kind == "lxc") == isContainer {
			return g
		}
	}
	return nil
}

func (h *hosts) listGuests(host string, containers bool) reply {
	var list string
	for _, g := range h.guestsOn(host) {
		switch {
		case containers && g.Kind == "lxc":
			list += fmt.Sprintf("%-10d %-10s %-12s %-20s\n", g.VMID, statusOf(g), g.Lock, g.Name)
		case !containers && g.Kind != "lxc":
			list += fmt.Sprintf("%10d %-20s %-10s %-10d %12.2f %-10d\n", g.VMID, g.Name, statusOf(g), g.Memory>>20, 32.0, 0)
		}
	}
	return reply{output: list}
}

func (h *hosts) runOnGuest(host, program string, args []string) reply {
	if args[0] == "list" {
		return h.listGuests(host, program == "pct")
	}
	g := h.guestOn(host, args[1], program == "pct")
	liveOption := map[string]string{"qm": "--online", "pct": "--restart"}[program]
	switch verb := args[0]; {
	case g == nil:
		return died()
	case verb == "status":
		return printed("status: %s", statusOf(g))
	case verb == "config" && g.Lock != "":
		return printed("lock: %s\nmemory: 1024", g.Lock)
	case verb == "config":
		return printed("memory: 1024")
	case isManaged(g):
		h.harm("%s %s only queues a request, since guest %d is HA's", program, verb, g.VMID)
	case g.Lock != "":
	case verb == "migrate" && len(args) == 4 && args[3] == liveOption && !isTiedToHost(g):
		h.migrate(g, args[2], func() {})
		return reply{takes: migrationTime}
	case verb == "shutdown":
		h.runTask(g, map[string]string{"qm": "qmshutdown", "pct": "vzshutdown"}[program], "", shutdownTime, func() { h.stopGuest(g) })
		return reply{takes: shutdownTime}
	case verb == "start" && !isRunning(g):
		h.startGuest(g)
		return reply{}
	default:
		return h.unknown(program, args)
	}
	return died()
}

func localDisk(vmid int) string { return fmt.Sprintf("local-zfs:vm-%d-disk-0,size=32G", vmid) }

func isTiedToHost(g *pvetest.Guest) bool {
	return g.Config["scsi0"] == localDisk(g.VMID) || g.Config["usb0"] != ""
}
