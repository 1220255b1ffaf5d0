package shell

import (
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// MoveSteps puts the steps of an advice's moves into words.
func MoveSteps(a *advice.Advice, options check.Options, programs Programs) []Step {
	var steps []Step
	for _, m := range a.Moves {
		round := &plan.Round{Target: outage.Target{PVECluster: m.Source.Name, Name: m.Guest.Host}}
		w := newWriter(&plan.Plan{Options: plan.Options{Options: options}, Snapshot: a.Snapshot}, round, programs)
		for _, s := range plan.MoveSteps(a.Snapshot, m) {
			steps = append(steps, w.step(s))
		}
	}
	return steps
}

func (w writer) setZone(a plan.SetZone) Step {
	message := prose.Format("Tell the scheduler that %s is on %s now.", nodeNames(a.Nodes), w.hostName(a.Zone))
	label := line(" label node %s %s --overwrite --request-timeout=%s", a.Names, kube.ZoneLabel+"="+a.Zone, duration(w.timeout))
	return w.nodeStep("set_zone", a.Nodes, message, w.kubectl(a.Nodes)+label)
}

// RuleCommand returns the command that adds an advised HA rule. It runs on any host of the cluster.
func RuleCommand(r advice.Rule) string {
	resources := strings.Join(r.Services, ",")
	if r.Kind == proxmox.Apart {
		return line("ha-manager rules add resource-affinity %s --resources %s --affinity negative", r.ID, resources)
	}
	hosts := strings.Join(slices.Sorted(maps.Keys(r.Hosts)), ",")
	return line("ha-manager rules add node-affinity %s --resources %s --nodes %s", r.ID, resources, hosts)
}

// moveRunner is the part of a script of moves that is the same for every advice.
const moveRunner = `#
# It stops at the first failure, and can then be run again. It logs in to hosts as root with ssh,
# or with the command in PVESTACK_SSH, which gets a host's name and a command.
set -fu
ssh_command=${PVESTACK_SSH:-ssh -l root -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=10}

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

over_ssh() {
	case $1 in -*) fail "ssh would take the host's name $1 for an option." ;; esac
	sh -c "exec $ssh_command \"\$@\"" ssh "$1" "$2" </dev/null
}

reach() {
	over_ssh "$1" true || fail "Cannot log in to $1 with: $ssh_command. Nothing has been changed. To use another command, set PVESTACK_SSH."
}

# step NUMBER HOST reads its message and its command. The host '' is this machine.
step() {
	IFS= read -r message
	IFS= read -r command
	printf '%s\n' "Step $1${2:+, on $2}: $message" >&2
	if [ -n "$2" ]; then over_ssh "$2" "$command"; else sh -c "$command" </dev/null; fi ||
		fail "Step $1 has failed, and the steps before it are done. Its command: $command"
}

`

// WriteMoveScript writes the steps of an advice as a POSIX shell script. The comments head it, and say what it brings about.
func WriteMoveScript(w io.Writer, at time.Time, comments []string, steps []Step) error {
	var s script
	s.line("#!/bin/sh")
	s.line("# Migrates Proxmox guests. Worked out at %s.", at.UTC().Format(time.RFC3339))
	s.line("#")
	for _, comment := range comments {
		s.line("# %s", comment)
	}
	s.WriteString(moveRunner)
	var hosts []string
	for _, step := range steps {
		if step.RunOn != "" && !slices.Contains(hosts, step.RunOn) {
			hosts = append(hosts, step.RunOn)
			s.line("reach %s", words.Shell(step.RunOn))
		}
	}
	for i, step := range steps {
		s.line("step %d %s <<'END'", i+1, words.Shell(step.RunOn))
		s.line("%s", step.Message)
		s.line("%s", step.Command)
		s.line("END")
	}
	if len(steps) == 0 {
		s.line("echo 'There is nothing to move.' >&2")
	} else {
		s.line("echo 'Every move is done.' >&2")
	}
	_, err := io.WriteString(w, s.String())
	return err
}
