// Package packages tests each way to install the exporter: the chart, the image,
// the archives, the .deb and `go install`.
package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// release is the version that newCheckout tags.
const release = "1.2.3"

// checkout is the folder of a git repository.
type checkout string

// newCheckout commits the project's files, as they are now, to a repository of the test's own.
func newCheckout(t *testing.T) checkout {
	t.Helper()
	c := checkout(t.TempDir())
	files := checkout(rig.Root()).git(t, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	args := []string{"--parents", "--no-dereference", "--target-directory=" + string(c), "--"}
	for name := range strings.SplitSeq(strings.TrimSuffix(files, "\x00"), "\x00") {
		// Git still lists a file that was deleted since the last commit.
		if _, err := os.Lstat(filepath.Join(rig.Root(), name)); err == nil {
			args = append(args, name)
		}
	}
	rig.Output(t, checkout(rig.Root()).command("cp", args...))
	c.git(t, "init")
	c.commit(t)
	c.git(t, "tag", "v"+release)
	return c
}

// command returns a command that runs in the checkout, deaf to the make that runs the tests.
func (c checkout) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = string(c)
	cmd.Env = append(cmd.Environ(), "MAKEFLAGS=", "VERSION=", "REVISION=")
	return cmd
}

func (c checkout) git(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(rig.Output(t, c.command("git", args...)))
}

func (c checkout) commit(t *testing.T) {
	t.Helper()
	c.git(t, "add", "--all")
	c.git(t, "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "--no-verify", "--allow-empty", "--message=Test")
}

func (c checkout) path(names ...string) string {
	return filepath.Join(append([]string{string(c)}, names...)...)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	rig.Must(t, err)
	return string(data)
}

// writeFile writes a file that anyone can read and run, and the folders above it.
func writeFile(t *testing.T, path, content string) {
	t.Helper()
	// Another process writes it, since a fork of this one that held it open would keep it from running.
	cmd := exec.Command("install", "-D", "/dev/stdin", path)
	cmd.Stdin = strings.NewReader(content)
	rig.Output(t, cmd)
}

// files returns the text of the files that fit a pattern, by their base names.
func (c checkout) files(t *testing.T, pattern string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(c.path(pattern))
	if len(paths) == 0 {
		t.Fatalf("no file fits %s", pattern)
	}
	files := map[string]string{}
	for _, path := range paths {
		files[filepath.Base(path)] = readFile(t, path)
	}
	return files
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
