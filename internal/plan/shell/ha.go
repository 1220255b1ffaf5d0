package shell

import (
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// requestUntil repeats a request to HA until it has had its effect. The manager reads requests
// every 10 s, and drops one that it cannot follow just then, as for a host that is not yet online.
func requestUntil(request, condition string) string {
	return "until " + request + "; sleep 10; " + condition + "; do :; done"
}

// serviceLine prints a guest's line of ha-manager status, as in "service vm:100 (pve1, started)".
func serviceLine(g *proxmox.Guest) string {
	return "ha-manager status | grep -F " + doubleQuoted("service "+g.SID()+" (")
}

// homeLine is the start of that line while the guest is on the host.
func homeLine(g *proxmox.Guest, host string) string { return "service " + g.SID() + " (" + host + "," }

// notMoving drops the line of a guest that is on its way, since that still names the host which it leaves.
const notMoving = ` | grep -vF -e "migrate)" -e "relocate)"`

// restsOn succeeds if HA has the guest on the host, and is not moving it.
func restsOn(g *proxmox.Guest, host string) string {
	return "ha-manager status | grep -F " + doubleQuoted(homeLine(g, host)) + notMoving
}

// setHAState asks HA for a state of a guest, and waits until it shows that.
func (w writer) setHAState(g *proxmox.Guest, state string) string {
	return w.limited(line("ha-manager set %s --state %s && ", g.SID(), state) + until(serviceLine(g)+" | grep -F "+doubleQuoted(state+")")))
}

func (w writer) ignoreInHA(a plan.IgnoreInHA) Step {
	message := prose.Format("Have HA ignore %s, so that it stays and runs until others no longer need it.", w.guestName(a.Guest))
	return guestStep("ignore_in_ha", a.Guest, message, w.setHAState(a.Guest.Guest, "ignored"))
}

func (w writer) manageInHA(a plan.ManageInHA) Step {
	message := prose.Format("Have HA manage %s again.", w.guestName(a.Guest))
	return guestStep("manage_in_ha", a.Guest, message, w.setHAState(a.Guest.Guest, "started"))
}

func (w writer) maintenance(a plan.Maintenance) Step {
	s := Step{Name: "disable_maintenance", Message: prose.Plain("End its HA maintenance, and wait until HA counts it as online.")}
	verb, state := "disable", "online"
	if a.Enable {
		s = Step{Name: "enable_maintenance", Message: prose.Plain("Put it in HA maintenance, so that HA moves its guests and does not fence it.")}
		verb, state = "enable", "maintenance"
	}
	hasState := line(`pvesh get /cluster/ha/status/manager_status --output-format json | grep -qF \"%s\":\"%s\"`, w.host, state)
	if !a.Enable {
		// The host's agent enters maintenance before the manager shows it, so "online" alone can be from before.
		hasState += " && ! ha-manager status | grep -F " + doubleQuoted("lrm "+w.host+" (maintenance")
	}
	s.Command = w.limited(requestUntil(line("ha-manager crm-command node-maintenance %s %s", verb, w.host), hasState))
	return s
}

// waitHAMoves goes by where each guest is. The word for its state changes several times on the way.
func (w writer) waitHAMoves(a plan.WaitHAMoves) Step {
	var sids []string
	for _, r := range a.Moves {
		sids = append(sids, r.Guest.SID())
	}
	moves := prose.Join(a.Moves, "and", func(r guests.Result) prose.Text {
		targets := r.Targets
		if r.Target != "" {
			targets = []string{r.Target}
		}
		return prose.Format("%s to %s", w.guestName(plan.Guest{Source: a.Source, Guest: r.Guest}), prose.Join(targets, "or", w.hostName))
	})
	elsewhere := `ha-manager status | grep -F "service $id (" | grep -vF -e "freeze)" -e "error)" -e ` + doubleQuoted("("+w.host+",")
	return Step{
		Name: "wait_ha", Message: prose.Format("Wait until HA has moved %s.", moves),
		Command: w.limited(line("for id in %s; do ", sids) + until(elsewhere) + "; done"),
	}
}

func (w writer) waitHAReturn(a plan.WaitHAReturn) Step {
	var homes []string
	for _, g := range a.Guests {
		homes = append(homes, homeLine(g, g.Host))
	}
	isHome := `ha-manager status | grep -F "$home"` + notMoving
	return Step{
		Name: "wait_ha_back", Message: prose.Plain("Wait until HA's guests are back."),
		Command: w.limited("for home in " + doubleQuoted(homes...) + "; do " + until(isHome) + "; done"),
	}
}
