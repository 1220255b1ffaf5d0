package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// soon is a generous limit for what should take a moment.
const soon = 45 * time.Second

// serveDemo runs cmd with --demo in an empty folder, checks that every layer is there, and returns a scrape.
func serveDemo(t *testing.T, cmd *exec.Cmd) seriestest.Scrape {
	t.Helper()
	cmd.Args, cmd.Dir = append(cmd.Args, "--demo"), t.TempDir()
	e := rig.LaunchExporter(t, cmd)
	defer e.Stop(syscall.SIGTERM) // buildah passes this on to the exporter, which it cannot do with SIGKILL
	scrape := e.Await(t, soon, `
		host_state{pve_host="pve-a",state="online"} 1
		node_resource_requests present
		gameservers_state present
		placement_info present`)
	page, err := rig.Get(t.Context(), e.URL)
	rig.Must(t, err)
	wantText(t, page, "<html", "pvestack")
	return scrape
}

// confined returns a command that sees no file outside root and has an empty
// environment. It runs as the user id, with groups as its other groups.
func confined(t *testing.T, root string, id uint32, groups []uint32, program string, args ...string) *exec.Cmd {
	t.Helper()
	rig.Must(t, os.Chmod(root, 0o755))
	cmd := exec.Command(filepath.Join("/", program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Chroot: root}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: id, Gid: id, Groups: groups}
		return cmd
	}
	// Anyone but root needs a user namespace to change the root, and has only one user to give.
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: int(id), HostID: os.Geteuid(), Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: int(id), HostID: os.Getegid(), Size: 1}}
	return cmd
}
