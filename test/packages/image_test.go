package packages

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

const caRoots = "/etc/ssl/certs/ca-certificates.crt"

// buildah is the start of a command line that keeps images in a folder of the test's own.
type buildah []string

func (b buildah) command(args ...string) *exec.Cmd {
	cmd := exec.Command(b[0], slices.Concat(b[1:], args)...)
	// Unlike the others, this isolation needs no container runtime.
	cmd.Env = append(cmd.Environ(), "BUILDAH_ISOLATION=chroot")
	return cmd
}

// addBuilder stands in for the golang image, so that nothing is pulled. It holds
// this machine's shell and CA roots; Go and its caches are mounted during the build.
func (b buildah) addBuilder(t *testing.T, name, policy string) {
	t.Helper()
	root := t.TempDir()
	libraries := regexp.MustCompile(`/\S+`).FindAllString(rig.Output(t, exec.Command("ldd", "/bin/sh")), -1)
	for _, path := range append(libraries, "/bin/sh", caRoots) {
		writeFile(t, filepath.Join(root, path), readFile(t, path))
	}
	writeFile(t, filepath.Join(root, "tmp/.keep"), "")
	dockerfile := rig.WriteFile(t, "Dockerfile", "FROM scratch\nCOPY . /\nENV PATH=/goroot/bin:/bin GOCACHE=/gocache GOMODCACHE=/gomodcache GOPROXY=off\n")
	rig.Output(t, b.command("build", policy, "--file="+dockerfile, "--tag="+name, root))
}

func TestImage(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	rig.Output(t, c.command("go", "mod", "download"))
	b := buildah{rig.Tool(t, "buildah"), "--storage-driver=vfs", "--root=" + t.TempDir(), "--runroot=" + t.TempDir()}
	// Without root, only buildah can remove its files.
	t.Cleanup(func() {
		rig.Output(t, b.command("rm", "--all"))
		rig.Output(t, b.command("rmi", "--all", "--force"))
	})
	policy := "--signature-policy=" + rig.WriteFile(t, "policy.json", `{"default": [{"type": "insecureAcceptAnything"}]}`)
	b.addBuilder(t, "localhost/builder", policy)

	root := t.TempDir()
	build := b.command("build", policy, "--output="+root, "--isolation=chroot", "--pull-never", "--build-arg=BUILDER_IMAGE=localhost/builder",
		"--volume="+goEnv(t, "GOROOT")+":/goroot:ro", "--volume="+goEnv(t, "GOCACHE")+":/gocache", "--volume="+goEnv(t, "GOMODCACHE")+":/gomodcache")
	rig.Output(t, c.command("make", "image", "IMAGE=localhost/exporter", "IMAGE_BUILD='"+strings.Join(build.Args, "' '")+"'"))

	var image struct {
		OCIv1 struct {
			Config struct {
				User       string
				Entrypoint []string
			}
		}
	}
	rig.Must(t, json.Unmarshal([]byte(rig.Output(t, b.command("inspect", "--type=image", "localhost/exporter"))), &image))
	config := image.OCIv1.Config
	if config.User != "65532:65532" {
		t.Errorf("the image runs as %q", config.User)
	}
	if got, want := filesIn(t, root), []string{"LICENSE", caRoots[1:], "pvestack_exporter"}; !slices.Equal(got, want) {
		t.Errorf("the image holds %q, want %q", got, want)
	}

	container := strings.TrimSpace(rig.Output(t, b.command("from", policy, "--pull-never", "localhost/exporter")))
	scrape := serveDemo(t, b.command(append([]string{"run", container, "--"}, config.Entrypoint...)...))
	scrape.Want(t, fmt.Sprintf("exporter_build_info{version=%q,revision=%q} 1", release, c.git(t, "rev-parse", "HEAD")))
}

func filesIn(t *testing.T, root string) []string {
	t.Helper()
	var files []string
	rig.Must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}
