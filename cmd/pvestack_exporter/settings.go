package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/sources"
)

// settings are what a reload can change, besides the sources.
type settings struct {
	accept     []outage.Key // of the flags and the config file
	programs   shell.Programs
	hasProxmox bool
}

// load reads the config anew.
func (f *flags) load() (*config.Config, *settings, error) {
	c, err := f.sources.load()
	if err != nil {
		return nil, nil, err
	}
	ofFlags, err := check.ParseKeys(f.accept)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use --accept: %w", err)
	}
	ofFile, err := check.ParseKeys(c.Accept)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use accept in %s: %w", f.sources.file, err)
	}
	return c, &settings{accept: slices.Concat(ofFlags, ofFile), programs: f.programs(c), hasProxmox: len(c.Proxmox) > 0}, nil
}

func (a *app) checkOptions() check.Options {
	return check.Options{
		Enabled:  a.flags.enabled,
		PodNames: a.flags.command != "serve" || a.flags.nodeDetail,
		Terms:    outage.Terms{Strict: a.flags.report.strict || a.flags.plan.strict || a.flags.advise.strict, Accept: a.settings.Load().accept},
	}
}

// programs says how the commands of a plan reach the sources of a config.
func (f *flags) programs(c *config.Config) shell.Programs {
	p := shell.Programs{Exporter: program, SourceFlags: f.repeated, Kubectl: map[string][]string{}}
	if f.command == "serve" {
		p.SourceFlags, p.TokenVariables = withoutTokenFiles(p.SourceFlags)
	}
	for _, k := range c.Kubernetes {
		name := cmp.Or(k.Name, config.DefaultKubernetesName)
		if k.Kubeconfig != "" {
			p.Kubectl[name] = append(p.Kubectl[name], "--kubeconfig="+absolute(k.Kubeconfig))
		}
		switch {
		case k.Context != "":
			p.Kubectl[name] = append(p.Kubectl[name], "--context="+k.Context)
		case k.Kubeconfig == "" && len(c.Kubernetes) > 1:
			// Only one cluster can be kubectl's current one. A context that does not exist fails harmlessly.
			p.Kubectl[name] = []string{"--context=" + name}
		}
	}
	return p
}

// withoutTokenFiles keeps a page from telling its readers where the tokens lie. It returns the variables that take the files' place.
func withoutTokenFiles(flags []string) (rest, variables []string) {
	variableOf := map[string]string{"--proxmox.token-file": sources.TokenVariable, "--pbs.token-file": sources.PBSTokenVariable}
	for _, flag := range flags {
		name, _, _ := strings.Cut(flag, "=")
		if variable := variableOf[name]; variable != "" {
			variables = append(variables, variable)
		} else {
			rest = append(rest, flag)
		}
	}
	return rest, variables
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
		if !slices.Contains([]string{"demo", "proxmox", "kubernetes", "pbs", "config", "collector", "timeout"}, group) {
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
