package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// stackFolder is a copy of one of testdata/stacks, which a test may change.
type stackFolder struct {
	t     *testing.T
	dir   string
	flags []string
}

func copyStack(t *testing.T, name string, flags ...string) stackFolder {
	t.Helper()
	s := stackFolder{t: t, dir: t.TempDir(), flags: flags}
	if err := os.CopyFS(s.dir, os.DirFS(filepath.Join("testdata/stacks", name))); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s stackFolder) read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

func (s stackFolder) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// replace changes a file, and fails the test if the pattern is not in it.
func (s stackFolder) replace(name, pattern, replacement string) {
	s.t.Helper()
	text, expression := s.read(name), regexp.MustCompile(pattern)
	if !expression.MatchString(text) {
		s.t.Fatalf("%s has no %s", name, pattern)
	}
	s.write(name, expression.ReplaceAllString(text, replacement))
}

// editObjects is replace for those objects of the dump that match. The dump has one object a line.
func (s stackFolder) editObjects(match, pattern, replacement string) {
	s.t.Helper()
	matches, expression := regexp.MustCompile(match), regexp.MustCompile(pattern)
	lines := strings.Split(s.read("dump.json"), "\n")
	before := slices.Clone(lines)
	for i, line := range lines {
		if matches.MatchString(line) {
			lines[i] = expression.ReplaceAllString(line, replacement)
		}
	}
	if slices.Equal(before, lines) {
		s.t.Fatalf("no object with %s has %s", match, pattern)
	}
	s.write("dump.json", strings.Join(lines, "\n"))
}

func (s stackFolder) dropKind(kind string) { s.editObjects(`"kind":"`+kind+`","metadata"`, `.+`, "") }

func (s stackFolder) addObject(text string) { s.write("dump.json", s.read("dump.json")+text+"\n") }

func (s stackFolder) run(args ...string) outcome {
	s.t.Helper()
	sources := []string{"--proxmox.dir=" + s.dir + "/pve", "--proxmox.max-sample-age=0s", "--kubernetes.dump=" + s.dir + "/dump.json"}
	return execute(s.t, slices.Concat(args, sources, s.flags)...)
}

type stackFinding struct {
	Severity, Check, Message, Fix, What string
	Accepted                            bool
}

// stackAnswer is what report --host, plan --host and report have in common.
type stackAnswer struct {
	word     string // yes, cost, no or unknown
	findings []stackFinding
}

func (s stackFolder) ask(args ...string) stackAnswer {
	s.t.Helper()
	var reply struct {
		Findings []stackFinding
		Reboot   *struct {
			Answer   string
			Findings []stackFinding
		}
		Rounds []struct {
			Possible *bool
			Findings []stackFinding
		}
	}
	got := s.run(append(args, "--output=json")...)
	if err := json.Unmarshal([]byte(got.stdout), &reply); err != nil {
		s.t.Fatalf("%v: %v\n%+v", args, err, got)
	}
	switch {
	case reply.Reboot != nil:
		return stackAnswer{reply.Reboot.Answer, append(reply.Reboot.Findings, reply.Findings...)}
	case len(reply.Rounds) > 0 && reply.Rounds[0].Possible == nil:
		return stackAnswer{"unknown", reply.Rounds[0].Findings}
	case len(reply.Rounds) > 0:
		return stackAnswer{map[bool]string{true: "yes", false: "no"}[*reply.Rounds[0].Possible], reply.Rounds[0].Findings}
	}
	return stackAnswer{map[bool]string{true: "yes", false: "no"}[got.code == 0], reply.Findings}
}

// text returns the findings that are not accepted and have one of the severities, or any, one a line.
func (a stackAnswer) text(severities ...string) string {
	var text strings.Builder
	for _, f := range a.findings {
		if !f.Accepted && (len(severities) == 0 || slices.Contains(severities, f.Severity)) {
			text.WriteString(f.Severity + " " + f.Check + " " + f.What + ": " + f.Message + " " + f.Fix + "\n")
		}
	}
	return text.String()
}

// want checks the answer, and that the findings have each phrase, or lack one that starts with "!".
func (a stackAnswer) want(t *testing.T, word string, phrases ...string) {
	t.Helper()
	text := a.text()
	if !slices.Contains(strings.Split(word, "|"), a.word) {
		t.Errorf("got %s, want %s:\n%s", a.word, word, text)
	}
	for _, phrase := range phrases {
		if phrase, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == unwanted {
			t.Errorf("%q is unwanted: %t, in:\n%s", phrase, unwanted, text)
		}
	}
}

type stackExpectation struct {
	Flags []string
	Hosts map[string]struct {
		Loss  struct{ Answers []string }
		Round struct {
			Possible bool
			Flags    []string
		}
		ShouldName     []string `json:"should_name"`
		ShouldNotBlock []string `json:"should_not_block"`
	}
}

// Each expected.json is model-labelled: it was reasoned from the operators' source, with none of them running.
func TestStacksThatPeopleRun(t *testing.T) {
	// The checks of the warnings that a plain report may have: the real risks of each stack.
	for name, risks := range map[string][]string{
		"talos-longhorn": {"loss_volume"},
		"kubeadm-rook":   {"loss_volume"},
		"k3s-nas":        {"loss_storage", "loss_volume"},
		"rke2-ceph":      nil,
	} {
		t.Run(name, func(t *testing.T) {
			s := copyStack(t, name)
			var expected stackExpectation
			if err := json.Unmarshal([]byte(s.read("expected.json")), &expected); err != nil || len(expected.Hosts) == 0 {
				t.Fatal(err)
			}
			s.flags = expected.Flags
			for host, want := range expected.Hosts {
				loss := s.ask("report", "--host="+host)
				loss.want(t, strings.Join(want.Loss.Answers, "|"), want.ShouldName...)
				round := s.ask(append([]string{"plan", "--host=" + host}, want.Round.Flags...)...)
				round.want(t, map[bool]string{true: "yes", false: "no"}[want.Round.Possible], "!loosen")
				for _, budget := range append(want.ShouldNotBlock, "instance-manager") {
					if strings.Contains(round.text("critical"), budget) {
						t.Errorf("%s blocks %s:\n%s", budget, host, round.text("critical"))
					}
				}
			}
			var warned []string
			for _, f := range s.ask("report").findings {
				if f.Severity != "info" && !f.Accepted && !slices.Contains(warned, f.Check) {
					warned = append(warned, f.Check)
				}
			}
			if !slices.Equal(warned, risks) {
				t.Errorf("warnings of %v, want %v:\n%s", warned, risks, s.ask("report").text("warning", "critical"))
			}
		})
	}
}
