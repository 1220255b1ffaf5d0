package maintenance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// manager stands in for HA. As in recordings of the real one, a request is only queued: the manager reads the
// queue every 10 s, a host's agent follows 5 s later, and the manager sees the agent's mode in its next round.
type manager struct {
	*hosts
	queue       []func()
	maintenance map[string]bool // what has been asked of each host
	homes       map[int]string  // of the guests that have left a host for its maintenance
	arrived     map[int]int     // when each guest last ended a move
}

func isManaged(g *pvetest.Guest) bool { return g.HA != "" && g.HA != "ignored" }

func serviceID(g *pvetest.Guest) string {
	if g.Kind == "lxc" {
		return fmt.Sprint("ct:", g.VMID)
	}
	return fmt.Sprint("vm:", g.VMID)
}

// services returns the guests that HA has in its config.
func (m *manager) services() []*pvetest.Guest {
	var services []*pvetest.Guest
	for i := range m.cluster.Guests {
		if g := &m.cluster.Guests[i]; g.HA != "" {
			services = append(services, g)
		}
	}
	return services
}

func (m *manager) hasServices() bool { return len(m.services()) > 0 }

func (m *manager) isOnline(host string) bool { return m.cluster.Host(host).HAState == "online" }

func (m *manager) tick() {
	switch m.now % 10 {
	case 0:
		m.manage()
	case 5:
		for i := range m.cluster.Hosts {
			if host := &m.cluster.Hosts[i]; !host.Offline {
				host.AgentMode = map[bool]string{true: "maintenance"}[m.maintenance[host.Name]]
			}
		}
	}
}

func (m *manager) manage() {
	for i := range m.cluster.Hosts {
		host := &m.cluster.Hosts[i]
		host.HAState = cmp.Or(host.AgentMode, "online")
		if host.Offline && host.HAState == "online" {
			host.HAState = "unknown"
		}
	}
	for _, follow := range m.queue {
		follow()
	}
	m.queue = nil
	for i := range m.cluster.Hosts {
		m.cluster.Hosts[i].Maintenance = m.maintenance[m.cluster.Hosts[i].Name]
	}
	for _, g := range m.services() {
		if isManaged(g) && g.HAState == "" && !m.cluster.Host(g.Host).Offline {
			m.manageService(g)
		}
	}
}

func (m *manager) manageService(g *pvetest.Guest) {
	switch home := m.homes[g.VMID]; {
	case g.HA == "stopped" && isRunning(g):
		g.HAState = "request_stop"
		m.after(shutdownTime, func() {
			m.stopGuest(g)
			g.HAState = ""
		})
	case g.HA == "stopped":
	case m.cluster.Host(g.Host).HAState == "maintenance":
		if g.HAConfig["failback"] != "0" {
			m.homes[g.VMID] = g.Host
		}
		m.move(g, m.leastBusyHost())
	case !isRunning(g):
		m.startGuest(g)
	case home != "" && m.isOnline(home):
		delete(m.homes, g.VMID)
		m.move(g, home)
	}
}

func (m *manager) leastBusyHost() string {
	load := map[string]int{}
	for _, g := range m.cluster.Guests {
		if isRunning(&g) {
			load[g.Host]++
		}
	}
	online := slices.DeleteFunc(slices.Clone(m.cluster.Hosts), func(h pvetest.Host) bool { return !m.isOnline(h.Name) })
	return slices.MinFunc(online, func(a, b pvetest.Host) int { return load[a.Name] - load[b.Name] }).Name
}

func (m *manager) move(g *pvetest.Guest, target string) {
	switch {
	case g.Lock != "" || g.Host == target:
	case isTiedToHost(g):
		m.harm("HA tries in vain to move guest %d", g.VMID)
	default:
		g.HAState = map[bool]string{true: "relocate", false: "migrate"}[g.Kind == "lxc"]
		m.migrate(g, target, func() {
			g.HAState = ""
			m.arrived[g.VMID] = m.now
		})
	}
}

// run carries out ha-manager with its arguments.
func (m *manager) run(args []string) reply {
	if args[0] == "status" {
		return reply{output: m.status()}
	}
	if len(args) == 4 && args[0] == "crm-command" && args[1] == "node-maintenance" {
		m.queue = append(m.queue, func() { m.maintenance[args[3]] = args[2] == "enable" })
		return reply{}
	}
	services := m.services()
	i := slices.IndexFunc(services, func(g *pvetest.Guest) bool { return serviceID(g) == args[1] })
	switch {
	case i >= 0 && len(args) == 4 && args[0] == "set" && args[2] == "--state":
		services[i].HA = args[3]
	case i >= 0 && len(args) == 3 && args[0] == "migrate":
		m.queue = append(m.queue, func() {
			// The manager drops a request that it cannot follow just then.
			if m.isOnline(args[2]) && services[i].HAState == "" {
				m.move(services[i], args[2])
			}
		})
	default:
		return m.unknown("ha-manager", args)
	}
	return reply{}
}

func (m *manager) status() string {
	var status strings.Builder
	status.WriteString("quorum OK\nmaster pve3 (active, Fri Jan  1 07:20:47 2027)\nfencing armed (CRM watchdog active)\n")
	for _, host := range m.cluster.Hosts {
		mode := map[string]string{"": "active", "maintenance": "maintenance mode"}[host.AgentMode]
		fmt.Fprintf(&status, "lrm %s (%s, watchdog active, Fri Jan  1 07:20:47 2027)\n", host.Name, mode)
	}
	for _, g := range m.services() {
		state := cmp.Or(g.HAState, g.HA)
		arrived, hasMoved := m.arrived[g.VMID]
		if state == "started" && (!isRunning(g) || hasMoved && m.now < arrived+10) {
			state = "starting"
		}
		fmt.Fprintf(&status, "service %s (%s, %s)\n", serviceID(g), g.Host, state)
	}
	return status.String()
}

// managerStatus has the two parts of /cluster/ha/status/manager_status that speak of hosts.
func (m *manager) managerStatus() reply {
	states := map[string]string{}
	agents := map[string]map[string]string{}
	for _, host := range m.cluster.Hosts {
		states[host.Name] = host.HAState
		agents[host.Name] = map[string]string{"mode": cmp.Or(host.AgentMode, "active")}
	}
	statesJSON, _ := json.Marshal(states) // they hold only strings
	agentsJSON, _ := json.Marshal(agents)
	return printed(`{"lrm_status":%s,"manager_status":{"node_status":%s}}`, agentsJSON, statesJSON)
}
