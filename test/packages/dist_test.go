package packages

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

const unitPath = "usr/lib/systemd/system/pvestack-exporter.service"

func TestDist(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	rig.Output(t, c.command("make", "dist", "BIN="+filepath.Dir(rig.Tool(t, "nfpm"))))
	sums := rig.Output(t, checkout(c.path("dist")).command("sha256sum", "--check", "--strict", "sha256sums.txt"))
	rig.Output(t, c.command("scripts/check-dist", release))
	if out, err := c.command("scripts/check-dist", "9.9.9").CombinedOutput(); err == nil {
		t.Errorf("check-dist passes for another version:\n%s", out)
	}

	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		t.Run(arch, func(t *testing.T) {
			name, deb := "pvestack_exporter-"+release+".linux-"+arch, "pvestack-exporter_"+release+"_"+arch+".deb"
			wantText(t, sums, name+".tar.gz: OK", deb+": OK")
			wantText(t, rig.Output(t, exec.Command("dpkg-deb", "--field", c.path("dist", deb))), "Version: "+release+"\n", "Architecture: "+arch)
			wantText(t, rig.Output(t, exec.Command("dpkg-deb", "--info", c.path("dist", deb), "conffiles")), "/etc/default/pvestack-exporter")

			archive, root := t.TempDir(), t.TempDir()
			rig.Output(t, exec.Command("tar", "-xf", c.path("dist", name+".tar.gz"), "--strip-components=1", "-C", archive))
			rig.Output(t, exec.Command("dpkg", "-x", c.path("dist", deb), root))
			wantText(t, readFile(t, archive, "LICENSE"), "Apache License")
			wantText(t, readFile(t, root, "usr/share/doc/pvestack-exporter/copyright"), "Apache License")
			wantRulesAndDashboards(t, c, archive)
			wantRulesAndDashboards(t, c, filepath.Join(root, "usr/share/pvestack-exporter"))
			wantFilesThatTheManualNames(t, c, archive)
			wantFilesThatTheManualNames(t, c, filepath.Join(root, "usr/share/doc/pvestack-exporter"))

			for _, program := range []string{filepath.Join(archive, "pvestack_exporter"), filepath.Join(root, "usr/bin/pvestack_exporter")} {
				wantStatic(t, program, machine)
				if arch == goEnv(t, "GOHOSTARCH") {
					wantText(t, rig.Output(t, exec.Command(program, "--version")), "version "+release+" ", c.git(t, "rev-parse", "HEAD"))
					serveDemo(t, exec.Command(program))
				}
			}
			if arch == goEnv(t, "GOHOSTARCH") {
				wantManPage(t, filepath.Join(archive, "man/pvestack_exporter.1.gz"))
				wantManPage(t, filepath.Join(root, "usr/share/man/man1/pvestack_exporter.1.gz"))
				wantCompletions(t, archive, "deploy/completions/pvestack_exporter.bash", "deploy/completions/_pvestack_exporter")
				wantCompletions(t, filepath.Join(root, "usr/bin"),
					"../share/bash-completion/completions/pvestack_exporter", "../share/zsh/vendor-completions/_pvestack_exporter")
				chart := filepath.Join(root, "usr/share/pvestack-exporter/deploy/helm/pvestack-exporter")
				wantText(t, render(t, chart, optionalValues), "PvestackHostOffline")
				wantFirstAlert(t, archive)
				wantSoundUnit(t, root)
				wantUnitToReadProxmox(t, root)
			}
		})
	}
}

func wantRulesAndDashboards(t *testing.T, c checkout, dir string) {
	t.Helper()
	for _, pattern := range []string{"alerts/*.rules.yml", "dashboards/*.json"} {
		for name, text := range c.files(t, pattern) {
			if readFile(t, dir, filepath.Dir(pattern), name) != text {
				t.Errorf("the package's %s is not the project's", name)
			}
		}
	}
}

func wantStatic(t *testing.T, program string, machine elf.Machine) {
	t.Helper()
	file, err := elf.Open(program)
	rig.Must(t, err)
	dynamic := slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if dynamic || file.Machine != machine {
		t.Errorf("%s: got %v, dynamic: %v; want a static one for %v", program, file.Machine, dynamic, machine)
	}
	rig.Must(t, file.Close())
}

// wantSoundUnit has systemd judge the unit of an unpacked package.
func wantSoundUnit(t *testing.T, root string) {
	t.Helper()
	// What every host has.
	writeFile(t, filepath.Join(root, "bin/kill"), "")
	writeFile(t, filepath.Join(root, filepath.Dir(unitPath), "sysinit.target"), "[Unit]\n")
	rig.Must(t, os.Chmod(filepath.Join(root, filepath.Dir(unitPath), "sysinit.target"), 0o644))

	analyze, unit := rig.Tool(t, "systemd-analyze"), filepath.Join(root, unitPath)
	// It only warns of a key that it does not know.
	if out, err := exec.Command(analyze, "verify", "--root="+root, "--man=no", unit).CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("systemd-analyze verify: %v\n%s", err, out)
	}
	// An exposure of 1.5 on systemd's scale to 10. A unit without hardening has 9.6.
	rig.Output(t, exec.Command(analyze, "security", "--offline=yes", "--threshold=15", "--root="+root, unit))
}

// wantUnitToReadProxmox runs the unit's command on an /etc/pve with Proxmox's modes.
func wantUnitToReadProxmox(t *testing.T, root string) {
	t.Helper()
	const dynamicUser, wwwData = 61184, 33
	unit := readFile(t, root, unitPath)
	wantText(t, unit, "\nDynamicUser=yes\n", "\nSupplementaryGroups=www-data\n", "\nEnvironment=SOURCE=--proxmox.dir=/etc/pve\n")

	dir := pvetest.Small().Write(t, filepath.Join(root, "etc/pve"))
	rig.Output(t, exec.Command("chmod", "-R", "u=rwX,g=rX,o=", dir))
	if os.Geteuid() == 0 {
		rig.Output(t, exec.Command("chgrp", "-R", fmt.Sprint(wwwData), dir))
	}
	defaults := filepath.Join(root, "etc/default/pvestack-exporter")
	launch := func() *rig.Exporter {
		// As in systemd, the file overrides the unit's own variables.
		setting := func(key string) string {
			return regexp.MustCompile(`(?m)^` + key + `=(.*)`).FindStringSubmatch(unit)[1]
		}
		args := strings.Fields(rig.Output(t, exec.Command("sh", "-c", setting("Environment")+`; . "$0" && echo `+setting("ExecStart"), defaults)))
		return rig.LaunchExporter(t, confined(t, root, dynamicUser, []uint32{wwwData}, args[0], args[1:]...))
	}
	launch().Await(t, soon, `
		source_up{part="status"} 1
		source_up{part="config"} 1
		source_up{source="kubernetes"} absent
		source_part_skipped{part="zfs",reason="unsupported"} 1
		guest_info{vmid="102",name="cp2"} 1`)

	// The line for the API, with only the address changed.
	api := pvetest.NewServer(t, pvetest.Small())
	writeFile(t, defaults, strings.NewReplacer("#SOURCE=", "SOURCE=", "https://localhost:8006", api.URL("pve1")).Replace(readFile(t, defaults)))
	writeFile(t, filepath.Join(dir, "pve-root-ca.pem"), readFile(t, api.CAFile))
	rig.Output(t, exec.Command("install", "-D", "-m", "640", api.TokenFile, filepath.Join(root, "etc/pvestack-exporter/token")))
	if os.Geteuid() == 0 {
		rig.Must(t, os.Chown(filepath.Join(root, "etc/pvestack-exporter/token"), 0, wwwData))
	}
	launch().Await(t, soon, `
		source_up{part="status"} 1
		host_zfs_pool_state{pve_host="pve2",state="online"} 1`)
}
