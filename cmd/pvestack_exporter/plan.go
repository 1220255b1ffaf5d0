package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

// maxTimeoutFactor keeps the longest timeout well within a time.Duration.
const maxTimeoutFactor = 1000

type planFlags struct {
	questionFlags
	copyDisks, upgrade bool
	timeoutFactor      float64
	onlyCosts          []string
}

func (p *planFlags) register(command *kingpin.CmdClause) {
	p.questionFlags.register(command, "Plan only the reboot of this host. Repeat it for hosts that go in turn.")
	command.Flag("output", "Format: text, json, or script for a POSIX shell.").Default("text").EnumVar(&p.output, "text", "json", "script")
	command.Flag("copy-disks", "Also migrate guests whose local disks must be copied in full.").BoolVar(&p.copyDisks)
	command.Flag("upgrade", "Also install each host's updates.").BoolVar(&p.upgrade)
	command.Flag("timeout-factor", "Multiply the timeout of every step by this.").Default("1").Float64Var(&p.timeoutFactor)
	command.Flag("only-costs",
		"Let any cost but this one block a round, as a script does for its later rounds. Repeatable; none allows no cost.").
		PlaceHolder(keyForm).StringsVar(&p.onlyCosts)
}

func (a *app) planOptions() (plan.Options, error) {
	flags := &a.flags.plan
	options := plan.Options{Options: a.checkOptions(), CopyDisks: flags.copyDisks, Upgrade: flags.upgrade, TimeoutFactor: flags.timeoutFactor}
	if inRange := flags.timeoutFactor > 0 && flags.timeoutFactor <= maxTimeoutFactor; !inRange {
		return options, fmt.Errorf("--timeout-factor must be above 0, and at most %d", maxTimeoutFactor)
	}
	if len(flags.onlyCosts) == 0 {
		return options, nil
	}
	costs, err := check.ParseKeys(slices.DeleteFunc(slices.Clone(flags.onlyCosts), func(text string) bool { return text == "none" }))
	if err != nil {
		return options, fmt.Errorf("cannot use --only-costs: %w", err)
	}
	options.OnlyCosts = append([]outage.Key{}, costs...)
	return options, nil
}

func (a *app) plan(ctx context.Context) error {
	options, err := a.planOptions()
	if err != nil {
		return usageError{err}
	}
	snapshot, err := a.loadWithProgress(ctx)
	if err != nil {
		return err
	}
	p, err := plan.New(ctx, outage.New(snapshot), options, a.flags.plan.hosts...)
	if err != nil {
		return usageError{err}
	}
	programs := a.settings.Load().programs
	// One that was started by its path may not be on the PATH.
	if self := os.Args[0]; self != program && filepath.Base(self) == program {
		programs.Exporter = absolute(self)
	}
	switch a.flags.plan.output {
	case "json":
		err = report.WriteJSON(a.stdout, report.NewPlan(p, programs))
	case "script":
		err = shell.WriteScript(a.stdout, p, programs)
	default:
		err = report.WritePlan(a.stdout, report.NewPlan(p, programs), wantsColor(isTerminal(a.stdout), os.Getenv))
	}
	if err == nil && p.Possible != maybe.Yes {
		return errors.New("not every host can go now")
	}
	return err
}
