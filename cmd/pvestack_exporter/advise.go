package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

type adviseFlags struct {
	output            string
	copyDisks, strict bool
	whatIf            advice.WhatIf
}

func (a *adviseFlags) register(command *kingpin.CmdClause) {
	command.Flag("output", "Format: text, json, or script for a POSIX shell.").Default("text").EnumVar(&a.output, "text", "json", "script")
	command.Flag("copy-disks", "Also migrate guests whose local disks must be copied in full.").BoolVar(&a.copyDisks)
	command.Flag("strict", "Answer unknown if anything was not checked, even if it cannot hide anything worse.").BoolVar(&a.strict)
	command.Flag("add-host", "Add on paper an empty host like this one. Repeatable.").PlaceHolder("LIKE").StringsVar(&a.whatIf.AddHosts)
	command.Flag("remove-host", "Empty this host on paper, and take it out of its cluster. Repeatable.").
		PlaceHolder("HOST").StringsVar(&a.whatIf.RemoveHosts)
	command.Flag("add-vm", "Add on paper a VM of this size, such as 4,16GiB, and say where it fits. Repeatable.").
		PlaceHolder("CORES,MEMORY").SetValue((*vmSizes)(&a.whatIf.AddVMs))
}

func (a *adviseFlags) validate() error {
	switch {
	// An empty variable in a script must not pass for a yes.
	case slices.Contains(a.whatIf.AddHosts, ""), slices.Contains(a.whatIf.RemoveHosts, ""):
		return errors.New("--add-host and --remove-host must name a host")
	case a.output == "script" && len(a.whatIf.AddHosts) > 0:
		return errors.New("--output=script does not go with --add-host, since no guest can move to a host on paper; add the host first")
	}
	return nil
}

// vmSizes are the values of --add-vm.
type vmSizes []advice.VM

// vmSizeForm has a unit, since Proxmox counts memory in MiB and Kubernetes in bytes.
var vmSizeForm = regexp.MustCompile(`(?i)^\s*(\d{1,4})\s*,\s*(\d{1,7}(?:\.\d+)?)\s*([MGT])i?B?\s*$`)

func (s *vmSizes) String() string     { return fmt.Sprint([]advice.VM(*s)) }
func (s *vmSizes) IsCumulative() bool { return true }

func (s *vmSizes) Set(text string) error {
	var vm advice.VM
	if parts := vmSizeForm.FindStringSubmatch(text); parts != nil {
		// The form admits only numbers that parse.
		vm.Cores, _ = strconv.ParseFloat(parts[1], 64)
		amount, _ := strconv.ParseFloat(parts[2], 64)
		vm.MemoryBytes = amount * map[string]float64{"M": 1 << 20, "G": 1 << 30, "T": 1 << 40}[strings.ToUpper(parts[3])]
	}
	if vm.Cores == 0 || vm.MemoryBytes == 0 {
		return fmt.Errorf("--add-vm must be whole cores and memory in MiB, GiB or TiB, as in 4,16GiB; got %.40q", text)
	}
	*s = append(*s, vm)
	return nil
}

func (a *app) advise(ctx context.Context) error {
	snapshot, err := a.loadWithProgress(ctx)
	if err != nil {
		return err
	}
	flags, options, start := &a.flags.advise, a.checkOptions(), time.Now()
	a.console.restart()
	found, err := advice.New(ctx, outage.New(snapshot), advice.Options{
		Terms: options.Terms, CopyDisks: flags.copyDisks, WhatIf: flags.whatIf,
		Progress: func(placements int) {
			took := time.Since(start)
			a.console.show(took, fmt.Sprintf("Searching: %v, %s assessed", took.Truncate(time.Second), words.Plural(placements, "placement")))
		},
	})
	a.console.erase()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, advice.ErrSourceDown):
		return err
	case err != nil:
		return usageError{err}
	}
	worded := report.NewAdvice(found, options, a.settings.Load().programs)
	switch flags.output {
	case "json":
		err = report.WriteJSON(a.stdout, worded)
	case "script":
		err = report.WriteAdviceScript(a.stdout, worded)
	default:
		err = report.WriteAdvice(a.stdout, worded, wantsColor(isTerminal(a.stdout), os.Getenv))
	}
	switch {
	case err == nil && found.Possible == maybe.No:
		return errors.New("the answer is no, since moves are not enough")
	case err == nil && found.Possible == maybe.Unknown:
		return errors.New("the answer is unknown")
	}
	return err
}
