package packages

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

const module = "github.com/pvestack/pvestack_exporter"

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(rig.Output(t, exec.Command("go", "env", name)))
}

// Unlike a build in a checkout, this fails on a replace line, and on a file that a module cannot hold.
func TestGoInstallFromAGitURL(t *testing.T) {
	t.Parallel()
	c, bin := newCheckout(t), t.TempDir()
	rig.Output(t, c.command("go", "mod", "download"))

	install := checkout(t.TempDir()).command("go", "install", "-trimpath", "-modcacherw", module+"/cmd/pvestack_exporter@v"+release)
	install.Env = append(install.Env, "GOBIN="+bin, "CGO_ENABLED=0", "GOPRIVATE="+module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+c.path()+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module, "GIT_ALLOW_PROTOCOL=file",
		// The user's module cache serves the dependencies, and keeps no made-up release.
		"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+filepath.Join(goEnv(t, "GOMODCACHE"), "cache", "download"), "GOSUMDB=off")
	rig.Output(t, install)
	serveDemo(t, exec.Command(filepath.Join(bin, "pvestack_exporter")))
}

func TestVersionsSortByAge(t *testing.T) {
	t.Parallel()
	c := checkout(t.TempDir())
	previous := "0~"
	next := func(want string) {
		t.Helper()
		got := strings.TrimSpace(rig.Output(t, c.command(filepath.Join(rig.Root(), "scripts", "version"))))
		want = strings.ReplaceAll(want, "HASH", c.git(t, "rev-parse", "--short", "HEAD"))
		if got != want {
			t.Errorf("got the version %s, want %s", got, want)
		}
		rig.Output(t, exec.Command("dpkg", "--compare-versions", previous, "lt", got))
		previous = got
	}

	c.git(t, "init")
	c.commit(t)
	next("0.0.0+1.gHASH")
	writeFile(t, c.path("file"), "one")
	c.commit(t)
	next("0.0.0+2.gHASH")
	c.git(t, "tag", "v0.1.0")
	next("0.1.0")
	writeFile(t, c.path("file"), "changed")
	next("0.1.0+0.gHASH.dirty")
	c.commit(t)
	next("0.1.0+1.gHASH")
}
