package maintenance

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// actions returns the action of each step of a script's first round.
func actions(t *testing.T, path script) []string {
	t.Helper()
	text, err := os.ReadFile(string(path))
	rig.Must(t, err)
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^\tstep \d+ (\w+) `).FindAllStringSubmatch(string(text), -1) {
		names = append(names, match[1])
	}
	return names
}

// runAndKill runs a script and kills it within a step: at a random one of its first commands, or else just before
// the journal says that the step is done.
func (s *stack) runAndKill(random *rand.Rand, path script, step int) {
	s.t.Helper()
	signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM}[random.IntN(2)]
	commandsLeft := 1 + random.IntN(10)
	datesLeft := 2 // the script asks for the time when the command begins, and for the journal when it has ended
	killed := false
	s.locked(func() {
		s.onCommand = func(command string) {
			if killed || !strings.HasPrefix(s.lastEvent(), "begun "+strconv.Itoa(step)+" ") {
				return
			}
			commandsLeft--
			if strings.HasPrefix(command, "date") {
				datesLeft--
			}
			if commandsLeft == 0 || datesLeft == 0 {
				killed = true
				s.signal(signal)
			}
		}
	})
	status, output := s.start(path).end()
	s.locked(func() {
		if s.onCommand = nil; !killed || status == 0 {
			s.t.Errorf("the script was not killed in step %d, and ended with %d:\n%s", step, status, output)
		}
	})
	if s.t.Failed() {
		s.t.Fatalf("by step %d:\n%s", step, output)
	}
}

func TestAScriptThatIsKilledInEachStepGoesOn(t *testing.T) {
	s := startStack(t, proxmoxCluster())
	random := rand.New(rand.NewPCG(1, 0))
	path := s.script("--host=pve1", "--upgrade")
	for i := range actions(t, path) {
		s.runAndKill(random, path, i+1)
	}
	s.start(path).want(0, "The round of pve1 is complete.")
	s.wantAsBefore("pve1")
}

func TestAScriptThatIsKilledInAnyStepCanBeUndone(t *testing.T) {
	s := startStack(t, proxmoxCluster())
	random := rand.New(rand.NewPCG(3, 0))
	for step := 1; ; step++ {
		s.forgetJournals()
		s.locked(func() { s.backUp(200) })
		path := s.script("--host=pve1")
		all := actions(t, path)
		if step > len(all) {
			break
		}
		t.Logf("killed in step %d, %s", step, all[step-1])
		s.runAndKill(random, path, step)
		s.start(path, "undo").want(0, "is taken back")
		// Killed in the step that reboots, it may or may not have done so.
		var rebooted []string
		s.awaitLogouts()
		s.locked(func() {
			if all[step-1] == "reboot" && len(only("reboot", s.history)) > 0 || slices.Contains(all[:step-1], "reboot") {
				rebooted = []string{"pve1"}
			}
		})
		s.wantAsBefore(rebooted...)
	}
}

// The interrupted command waits for a backup, and only then migrates its guest.
func TestUndoWaitsForACommandThatHasOutlivedItsSession(t *testing.T) {
	s := startProxmox(t, proxmoxCluster())
	path := s.script("--host=pve1")
	s.once("qm config 101", func() {
		s.backUp(101)
		s.signal(syscall.SIGTERM)
	})
	s.start(path).want(1, "Interrupted.")
	s.start(path, "undo").want(0, "has ended on pve1", "is taken back")
	s.wantAsBefore()
}
