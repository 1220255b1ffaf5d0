package maintenance

import (
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// stepForm finds the host and the command of each item of the checklist, as a reader would copy it.
var stepForm = regexp.MustCompile(`(?m)^\[ \] +\d+\. (?:Anywhere|On (\S+)): .*\n(?: {8}\S.*\n)*((?:.+\n)+)`)

// paste runs a command of the checklist. On a host it logs in again whenever the session drops, as the checklist says.
func (s *stack) paste(host, command string) string {
	s.t.Helper()
	if host == "" {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = s.t.TempDir()
		cmd.Env = s.env
		return rig.Output(s.t, cmd)
	}
	for range 100 {
		cmd := exec.Command(s.dir+"/bin/ssh", host, command)
		cmd.Env = s.env
		out, err := cmd.CombinedOutput()
		if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.ExitCode() == 255 {
			s.locked(func() { s.advanceTo(s.now + 5) })
			continue
		}
		if err != nil {
			s.t.Fatalf("%s on %s: %v\n%s", command, host, err, out)
		}
		return string(out)
	}
	s.t.Fatalf("%s stays out of reach", host)
	return ""
}

func TestEachStepOfAChecklistCanBePastedTwice(t *testing.T) {
	s := startStack(t, proxmoxCluster())
	if out, err := exec.Command(rig.Binary(t), append(s.flags, "report", "--host=pve1")...).CombinedOutput(); err == nil {
		t.Fatalf("pve1 should not be able to go unprepared:\n%s", out)
	}
	plan := s.plan("--strict", "--host=pve1", "--host=pve2")
	t.Log(plan)
	steps := stepForm.FindAllStringSubmatch(plan, -1)
	if len(steps) != strings.Count(plan, "[ ]") {
		t.Fatalf("only %d steps have the form of one", len(steps))
	}
	gates := 0
	for _, step := range steps {
		s.paste(step[1], step[2])
		out := s.paste(step[1], step[2])
		if first, _, _ := strings.Cut(out, "\n"); strings.HasPrefix(first, "Can ") {
			gates++
			if !strings.Contains(first, "rebooted now? Yes") {
				t.Errorf("want a yes at the gate, got:\n%s", out)
			}
		}
	}
	if gates != 2 {
		t.Errorf("got %d gates", gates)
	}
	s.wantAsBefore("pve1", "pve2")
}
