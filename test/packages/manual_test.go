package packages

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// wantFilesThatTheManualNames looks in dir for each file of the checkout that a page links to or names, but for source code.
func wantFilesThatTheManualNames(t *testing.T, c checkout, dir string) {
	t.Helper()
	link := regexp.MustCompile(`\]\(([\w./-]+)[)#]`)
	path := regexp.MustCompile("[ `=]((?:alerts|dashboards|deploy|docs)/[\\w./*-]*\\w)")
	source := regexp.MustCompile(`^(cmd|collector|internal|test|scripts|dashboards/generator)\b|\.go$`)
	pages := map[string]string{"README.md": readFile(t, dir, "README.md")}
	for name := range c.files(t, "docs/*.md") {
		pages["docs/"+name] = readFile(t, dir, "docs", name)
	}
	delete(pages, "docs/development.md") // which is about a checkout
	named := map[string]string{}
	for page, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			named[filepath.Join(filepath.Dir(page), match[1])] = page
		}
		for _, match := range path.FindAllStringSubmatch(text, -1) {
			named[match[1]] = page
		}
	}
	maps.DeleteFunc(named, func(name, _ string) bool { return source.MatchString(name) })
	if named["alerts/alertmanager.yml"] == "" || named["docs/overview.png"] == "" {
		t.Fatalf("the manual seems to name only %v", named)
	}
	for name, page := range named {
		if found, _ := filepath.Glob(filepath.Join(dir, name)); len(found) == 0 {
			t.Errorf("%s names %s, which %s lacks", page, name, dir)
		}
	}
}

func wantManPage(t *testing.T, path string) {
	t.Helper()
	page := rig.Output(t, exec.Command("gzip", "--decompress", "--stdout", path))
	wantText(t, page, ".TH ", "NAME", "report", "proxmox.url")
}

// wantCompletions has bash complete a command and a flag. The paths are relative to the program's folder.
func wantCompletions(t *testing.T, programDir, bashFile, zshFile string) {
	t.Helper()
	const complete = `source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
		"$(complete -p pvestack_exporter | grep -o '_pvestack[a-z_]*')"; echo "${COMPREPLY[@]}"`
	for typed, want := range map[string]string{"rep": "report", "report --fail": "--fail-on"} {
		args := []string{"-c", complete, filepath.Join(programDir, bashFile), filepath.Join(programDir, "pvestack_exporter")}
		if got := rig.Output(t, exec.Command("bash", append(args, strings.Fields(typed)...)...)); got != want+"\n" {
			t.Errorf("bash completes %q with %q, want %s", typed, got, want)
		}
	}
	if script := readFile(t, programDir, zshFile); !strings.HasPrefix(script, "#compdef pvestack_exporter\n") {
		t.Errorf("zsh would not load:\n%s", script)
	}
}

type notifiedAlert struct{ Labels, Annotations map[string]string }

// wantFirstAlert starts the demo, Prometheus and Alertmanager in the unpacked archive as Getting started does, and follows the
// notification's link. It changes only the addresses, to free ones on loopback, and the time that things wait.
func wantFirstAlert(t *testing.T, archive string) {
	t.Helper()
	guide := readFile(t, archive, "docs/getting-started.md")
	commands := regexp.MustCompile(`(?m)^\S.* &$`).FindAllString(guide, -1)
	_, aboutDemo, _ := strings.Cut(guide, "With the demo")
	promised := regexp.MustCompile(`Pvestack\w+`).FindString(aboutDemo)

	var notified atomic.Pointer[notifiedAlert]
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var notification struct{ Alerts []notifiedAlert }
		if err := json.NewDecoder(r.Body).Decode(&notification); err == nil && notification.Alerts[0].Labels["alertname"] == promised {
			notified.Store(&notification.Alerts[0])
		}
	}))
	t.Cleanup(receiver.Close)

	exporter, alertmanager := rig.FreeAddress(t), rig.FreeAddress(t)
	for name, text := range checkout(archive).files(t, "alerts/*.yml") {
		text = strings.NewReplacer("localhost:10221", exporter, "localhost:9093", alertmanager).Replace(text)
		text = regexp.MustCompile(`- url: \S+`).ReplaceAllString(text, "- url: "+receiver.URL)
		text = regexp.MustCompile(`(?m)^( +(?:for|group_wait|\w+_interval)): \w+$`).ReplaceAllString(text, "$1: 1s")
		writeFile(t, filepath.Join(archive, "alerts", name), text)
	}
	flags := map[string]string{
		"./pvestack_exporter": "--web.listen-address=" + exporter,
		"alertmanager":        "--cluster.listen-address= --web.listen-address=" + alertmanager,
		"prometheus":          "--web.listen-address=" + rig.FreeAddress(t),
	}
	for _, line := range commands {
		program, _, _ := strings.Cut(line, " ")
		if flags[program] == "" {
			t.Fatalf("this test cannot keep %s on loopback", program)
		}
		cmd := exec.Command("sh", "-c", "exec "+strings.TrimSuffix(line, "&")+" "+flags[program])
		cmd.Dir = archive
		cmd.Env = append(cmd.Environ(), "HOME="+t.TempDir(), "PATH="+filepath.Dir(rig.Tool(t, "prometheus"))+":"+os.Getenv("PATH"))
		rig.Start(t, cmd)
	}

	rig.Eventually(t, 3*soon, func() error {
		a := notified.Load()
		if a == nil {
			return fmt.Errorf("no notification of %s", promised)
		}
		page, anchor, _ := strings.Cut(a.Annotations["runbook_url"], "#")
		if page != "http://"+exporter+"/runbooks" {
			return fmt.Errorf("%s links to %s", promised, page)
		}
		runbooks, err := rig.Get(t.Context(), page)
		rig.Must(t, err)
		wantText(t, runbooks, fmt.Sprintf(`id="%s">%s<`, anchor, promised))
		return nil
	})
}
