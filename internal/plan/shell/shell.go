// Package shell puts the actions of a plan into words and commands: a checklist and a script.
//
// Each command can be run twice. It waits for the state that it is meant to bring about, and
// that state gives its exit status, since a task of Proxmox can fail and have done its work.
package shell

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Programs say how a command reaches what the plan was made from. Each list is of words.
type Programs struct {
	Exporter    string              // its name or path
	SourceFlags []string            // the exporter's
	Kubectl     map[string][]string // its flags, by Kubernetes cluster
	// TokenVariables are the environment variables that must hold a token, since SourceFlags name no file for it.
	TokenVariables []string
}

// Step is a step in words.
type Step struct {
	plan.Step
	Name    string // of its action, in JSON
	Message prose.Text
	Command string // one line for a POSIX shell, which ends by itself within the step's timeout
	Subject stack.Subject
}

// Steps yields the steps of a round in words, each with its index.
func Steps(p *plan.Plan, r *plan.Round, programs Programs) iter.Seq2[int, Step] {
	return func(yield func(int, Step) bool) {
		w := newWriter(p, r, programs)
		for i, s := range r.Steps {
			if !yield(i, w.step(s)) {
				return
			}
		}
	}
}

// writer words one step.
type writer struct {
	plan     *plan.Plan
	round    *plan.Round
	programs Programs
	timeout  time.Duration
	host     string
	// The names are shared by the steps, of which a large round has thousands.
	hostNames  map[string]prose.Text
	guestNames map[*proxmox.Guest]prose.Text
}

func newWriter(p *plan.Plan, r *plan.Round, programs Programs) writer {
	return writer{
		plan: p, round: r, programs: programs, host: r.Target.Name,
		hostNames: map[string]prose.Text{}, guestNames: map[*proxmox.Guest]prose.Text{},
	}
}

// step puts a step of the writer's round into words.
func (w writer) step(s plan.Step) Step {
	w.timeout = s.Timeout
	worded := w.word(s.Action)
	worded.Step = s
	worded.Subject.PVECluster = w.round.Target.PVECluster
	worded.Subject.PVEHost = w.round.Target.Name
	return worded
}

func (w writer) word(action plan.Action) Step {
	switch a := action.(type) {
	case plan.Replan:
		return w.replan(a)
	case plan.WaitBackups:
		return w.waitBackups()
	case plan.WaitTask:
		return w.waitTask(a)
	case plan.NoOut:
		return w.noOut(a)
	case plan.AskCeph:
		return w.askCeph(a)
	case plan.WaitCeph:
		return w.waitCeph()
	case plan.Maintenance:
		return w.maintenance(a)
	case plan.WaitHAMoves:
		return w.waitHAMoves(a)
	case plan.WaitHAReturn:
		return w.waitHAReturn(a)
	case plan.Migrate:
		return w.migrate(a)
	case plan.SetZone:
		return w.setZone(a)
	case plan.Cordon:
		return w.cordon(a)
	case plan.WaitPlayers:
		return w.waitPlayers(a)
	case plan.ReleaseGameServers:
		return w.releaseGameServers(a)
	case plan.Drain:
		return w.drain(a)
	case plan.WaitNodes:
		return w.waitNodes(a)
	case plan.Shutdown:
		return w.shutdown(a)
	case plan.IgnoreInHA:
		return w.ignoreInHA(a)
	case plan.ManageInHA:
		return w.manageInHA(a)
	case plan.Start:
		return w.start(a)
	case plan.Gate:
		return w.gate(a)
	case plan.DownloadUpdates:
		return w.downloadUpdates()
	case plan.Upgrade:
		return w.upgrade(a)
	case plan.NoteBoot:
		return w.noteBoot()
	case plan.Reboot:
		return w.reboot(a)
	case plan.WaitBoot:
		return w.waitBoot()
	case plan.WaitHost:
		return w.waitHost(a)
	case plan.WaitWhole:
		return w.waitWhole(a)
	}
	panic(fmt.Sprintf("no words for %T", action))
}

// line fills a command in. It quotes each argument, and each item of one that is a list of words.
func line(format string, args ...any) string {
	quoted := make([]any, len(args))
	for i, arg := range args {
		switch value := arg.(type) {
		case []string:
			quoted[i] = join(value)
		case string:
			quoted[i] = words.Shell(value)
		default:
			quoted[i] = words.Shell(fmt.Sprint(value))
		}
	}
	return fmt.Sprintf(format, quoted...)
}

// join quotes and joins the words of a command.
func join(lists ...[]string) string {
	all := slices.Concat(lists...)
	for i, word := range all {
		all[i] = words.Shell(word)
	}
	return strings.Join(all, " ")
}

// doubleQuoted quotes and joins words. It reads better than join within the single quotes of sh -c.
func doubleQuoted(all ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	quoted := make([]string, len(all))
	for i, word := range all {
		quoted[i] = `"` + escape.Replace(word) + `"`
	}
	return strings.Join(quoted, " ")
}

// limited runs commands one after another, and ends them at the step's timeout. The last one gives the exit status.
func (w writer) limited(commands ...string) string {
	script := strings.Join(commands, "; ")
	if strings.ContainsAny(script, ";|&$>~") {
		return "timeout " + duration(w.timeout) + " sh -c " + words.Shell(script)
	}
	return "timeout " + duration(w.timeout) + " " + script
}

// until waits for a condition to hold.
func until(condition string) string { return "until " + condition + "; do sleep 5; done" }

// duration writes a time span as timeout, kubectl and the exporter all take it.
func duration(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", d/time.Second)
}

func (w writer) hostName(name string) prose.Text {
	if w.hostNames[name] == nil {
		w.hostNames[name] = prose.Name(name, stack.Subject{PVECluster: w.round.Target.PVECluster, PVEHost: name})
	}
	return w.hostNames[name]
}

func (w writer) guestName(g plan.Guest) prose.Text {
	if w.guestNames[g.Guest] == nil {
		w.guestNames[g.Guest] = w.plan.Options.GuestName(g.Source, g.Guest)
	}
	return w.guestNames[g.Guest]
}

func tool(g *proxmox.Guest) string {
	if g.Kind == proxmox.LXC {
		return "pct"
	}
	return "qm"
}

// flagsOf writes a flag for each key.
func flagsOf(flag string, keys []outage.Key) []string {
	flags := make([]string, len(keys))
	for i, key := range keys {
		flags[i] = flag + "=" + check.FormatKey(key)
	}
	return flags
}
