package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

type planFlags struct {
	questionFlags
	copyDisks bool
}

func (p *planFlags) register(command *kingpin.CmdClause) {
	p.questionFlags.register(command, "Plan only the reboot of this host. Repeat it for hosts that go in turn.")
	command.Flag("copy-disks", "Also migrate guests whose local disks must be copied in full.").BoolVar(&p.copyDisks)
}

func (a *app) plan(ctx context.Context) error {
	snapshot, err := a.loadWithProgress(ctx)
	if err != nil {
		return err
	}
	flags := &a.flags.plan
	options := report.PlanOptions{Options: a.checkOptions(&flags.questionFlags), CopyDisks: flags.copyDisks, Programs: *a.programs.Load()}
	// One that was started by its path may not be on the PATH.
	if self := os.Args[0]; self != program && filepath.Base(self) == program {
		options.Programs.Exporter = absolute(self)
	}
	p, err := report.NewPlan(snapshot, options, flags.hosts...)
	if err != nil {
		return usageError{err}
	}
	if flags.output == "json" {
		err = report.WriteJSON(a.stdout, p)
	} else {
		err = report.WritePlan(a.stdout, p, wantsColor(isTerminal(a.stdout), os.Getenv))
	}
	if err == nil && p.Possible != maybe.Yes {
		return errors.New("not every host can go now")
	}
	return err
}

// usePrograms notes how the commands of a plan reach the sources of a config.
func (a *app) usePrograms(c *config.Config) {
	p := &plan.Programs{Exporter: program, SourceFlags: a.flags.repeated, Kubectl: map[string][]string{}}
	for _, k := range c.Kubernetes {
		name := cmp.Or(k.Name, config.DefaultKubernetesName)
		if k.Kubeconfig != "" {
			p.Kubectl[name] = append(p.Kubectl[name], "--kubeconfig="+absolute(k.Kubeconfig))
		}
		if k.Context != "" {
			p.Kubectl[name] = append(p.Kubectl[name], "--context="+k.Context)
		}
	}
	a.programs.Store(p)
}

// repeatedFlags returns the flags that another command needs, in any folder, to read the same.
func repeatedFlags(parsed *kingpin.ParseContext) []string {
	var flags []string
	for _, element := range parsed.Elements {
		clause, ok := element.Clause.(*kingpin.FlagClause)
		if !ok {
			continue
		}
		flag, value := clause.Model(), *element.Value
		group, _, _ := strings.Cut(flag.Name, ".")
		if !slices.Contains([]string{"demo", "proxmox", "kubernetes", "config", "collector", "timeout"}, group) {
			continue
		}
		switch {
		case flag.IsBoolFlag() && value == "true":
			flags = append(flags, "--"+flag.Name)
		case flag.IsBoolFlag():
			flags = append(flags, "--no-"+flag.Name)
		case slices.Contains([]string{"DIR", "FILE", "PATH"}, flag.PlaceHolder) && value != "":
			flags = append(flags, "--"+flag.Name+"="+absolute(value))
		default:
			flags = append(flags, "--"+flag.Name+"="+value)
		}
	}
	return flags
}

func absolute(path string) string {
	abs, _ := filepath.Abs(path) // it fails only once the working folder is gone
	return cmp.Or(abs, path)
}
