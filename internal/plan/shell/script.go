package shell

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// runner is the part of a script that is the same for every plan.
//
//go:embed runner.sh
var runner string

const usage = `#
#   sh SCRIPT        runs it, or goes on where it stopped
#   sh SCRIPT undo   takes back what a round that has stopped had done
#
# It stops at the first failure, and never undoes by itself. It logs in to hosts as root with ssh,
# or with the command in PVESTACK_SSH, which gets a host's name and a command.
# Its journal is in ~/.local/state/pvestack_exporter.
`

// script is the text of a script.
type script struct{ strings.Builder }

// line writes one line, whatever the names in it hold.
func (s *script) line(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	rest := strings.TrimLeft(text, "\t")
	s.WriteString(text[:len(text)-len(rest)] + words.Printable(rest) + "\n")
}

// WriteScript writes a plan as a POSIX shell script. It holds the steps of the first round, and
// for each later round the command that plans it anew.
func WriteScript(w io.Writer, p *plan.Plan, programs Programs) error {
	possible := len(p.Rounds)
	if i := slices.IndexFunc(p.Rounds, func(r plan.Round) bool { return r.Possible != maybe.Yes }); i >= 0 {
		possible = i
	}
	rounds, leftOut := p.Rounds[:possible], roundNames(p.Rounds[possible:])

	var s script
	s.header(p)
	if len(rounds) == 0 {
		s.line("echo 'No host can go now. The comments in this script say why.' >&2")
		s.line("exit 1")
		_, err := io.WriteString(w, s.String())
		return err
	}
	s.WriteString(usage)
	s.line("set -fu")
	for _, name := range programs.TokenVariables {
		s.line(`: "${%s:?set it to the API token, which this script does not hold}"`, name)
	}
	s.line("")
	s.line("round_name=%s", words.Shell(rounds[0].Name))
	s.line("step_count=%d", len(rounds[0].Steps))
	s.line("left_out=%s", words.Shell(strings.Join(leftOut, ", ")))
	s.firstRound(p, &rounds[0], programs)
	s.laterRounds(p, rounds[1:], programs)
	s.whatStops(rounds)
	digest := sha256.Sum256([]byte(s.String()))
	s.line("plan_id=%s-%x", p.Snapshot.Time.UTC().Format("20060102-150405"), digest[:4])
	s.line("")
	_, err := io.WriteString(w, s.String()+runner)
	return err
}

func roundNames(rounds []plan.Round) []string {
	var names []string
	for _, r := range rounds {
		names = append(names, r.Name)
	}
	return names
}

// header shows each cost, gap and blocker, since to run the script is to accept the costs.
func (s *script) header(p *plan.Plan) {
	s.line("#!/bin/sh")
	s.line("# Reboots Proxmox hosts, one at a time. Planned at %s.", p.Snapshot.Time.UTC().Format(time.RFC3339Nano))
	for i, r := range p.Rounds {
		s.line("#")
		if r.Possible == maybe.Yes {
			s.line("# Round %d: %s", i+1, r.Name)
		} else {
			s.line("# Left out: %s", r.Name)
		}
		for _, f := range r.Findings {
			switch {
			case f.Severity == check.Info && f.Check == check.NotChecked:
				s.line("#   - %s", f.Message)
			case f.Severity == check.Info:
			case f.Accepted:
				s.line("#   - Accepted: %s", f.Message)
			case f.Severity == check.Warning:
				s.line("#   - Cost: %s", f.Message)
			default:
				s.line("#   - Blocker: %s %s", f.Message, f.Fix)
			}
		}
	}
}

// sshName returns a host's name, with its cluster's before it if another cluster has such a host too.
// The bare name could lead ssh to the wrong one.
func sshName(p *plan.Plan, r *plan.Round, host string) string {
	if _, err := outage.Find(p.Snapshot, host); host != "" && err != nil {
		return r.Target.PVECluster + "/" + host
	}
	return host
}

func (s *script) firstRound(p *plan.Plan, r *plan.Round, programs Programs) {
	s.line("")
	s.line("# Each step has its number, its action, its host ('' is this machine), its timeout in seconds,")
	s.line("# and the number of the step that it takes back. Then come its message and its command.")
	s.line("first_round() {")
	for i, step := range Steps(p, r, programs) {
		host := words.Shell(sshName(p, r, step.RunOn))
		s.line("\tstep %d %s %s %.0f %d <<'END'", i+1, step.Name, host, step.Timeout.Seconds(), step.Undoes)
		s.line("%s", step.Message)
		s.line("%s", step.Command)
		s.line("END")
	}
	s.line("}")
}

func (s *script) laterRounds(p *plan.Plan, rounds []plan.Round, programs Programs) {
	costs := flagsOf("--only-costs", p.Costs())
	if len(costs) == 0 {
		costs = []string{"--only-costs=none"}
	}
	s.line("")
	s.line("# Each later round is planned anew when its turn comes. A blocker stops it, and so does a cost that is not listed above.")
	s.line("later_rounds() {")
	for i, r := range rounds {
		s.line("\tlater %d %s <<'END'", i+2, words.Shell(r.Name))
		s.line("%s", programs.exporter("plan", []string{"--host=" + r.Name}, planFlags(p.Options), costs))
		s.line("END")
	}
	if len(rounds) == 0 {
		s.line("\t:")
	}
	s.line("}")
}

func (s *script) whatStops(rounds []plan.Round) {
	s.line("")
	s.line("# The script does not run on a machine that has one of these host names, machine IDs or UUIDs.")
	s.line("what_stops() {")
	for i := range rounds {
		for _, m := range rounds[i].Stops() {
			s.line("\trefuse_inside %s", join([]string{m.Title}, m.Marks))
		}
	}
	s.line("}")
	s.line("")
}
