package words

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestShellWordsReachTheProgramUnchanged(t *testing.T) {
	for _, word := range []string{"pve1", "", "a b", "it's", "a$(id)b", "a`id`b", "*", "a;b", "~", "#a", `a\b`, "a\nb", `"a"`, "a{b,c}d", "é"} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+Shell(word)).Output()
		if want := "[" + word + "]"; err != nil || string(got) != want {
			t.Errorf("%q came through as %s: %v", word, got, err)
		}
	}
	if word := "--host=lab/pve-1.example"; Shell(word) != word {
		t.Errorf("%s needs no quotes, and got %s", word, Shell(word))
	}
}

func TestWrappedCommandsMeanTheSame(t *testing.T) {
	run := func(script string) string {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", script).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s\n%s", err, out, script)
		}
		return string(out)
	}
	long := Shell(`{{range .items}} it's "a  b" \n $HOME 名前 {{end}}`)
	command := `name=value; left=$(printf '[%s]' ` + long + `) && echo "$left and  $name" 'a'"$name"'b' a\ b\'c | while read -r line; do printf '%s\n' "$line"; done`
	script := `printf "[%s]" "a  b" \"c\":\"d an-argument-that-is-longer-than-a-line | while read -r line; do echo "$line"; done; echo done`
	for _, command := range []string{command, "env sh -c " + Shell(command), "env sh -c " + Shell(script)} {
		want := run(command)
		for width := 10; width < 200; width += 1 + width/20 {
			lines := WrapShell(command, "   ", width)
			if got := run(strings.Join(lines, "\n")); got != want {
				t.Fatalf("width %d: got %q, want %q from:\n%s", width, got, want, strings.Join(lines, "\n"))
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > width {
					t.Fatalf("width %d: %q", width, line)
				}
			}
		}
	}
}

func TestAScriptKeepsItsIndent(t *testing.T) {
	got := strings.Join(WrapShell("timeout 5m sh -c 'qm migrate 100 pve2 --online; qm status 100'", "  ", 36), "\n")
	want := `  timeout 5m sh -c \
    'qm migrate 100 pve2 --online; \
      qm status 100'`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
