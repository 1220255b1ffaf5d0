package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// askEvery is how often --wait asks again.
const askEvery = 2 * time.Second

// questionFlags are those that report and plan share.
type questionFlags struct {
	output string
	hosts  []string
	strict bool
}

func (q *questionFlags) register(command *kingpin.CmdClause, hostHelp string) {
	command.Flag("host", hostHelp+" Give CLUSTER/HOST if two clusters have the name.").PlaceHolder("HOST").StringsVar(&q.hosts)
	command.Flag("strict", "Answer unknown if anything was not checked, even if it cannot hide anything worse.").BoolVar(&q.strict)
}

func (q *questionFlags) validate() error {
	// An empty variable in a script must not pass for a yes.
	if slices.Contains(q.hosts, "") {
		return errors.New("--host must name a host")
	}
	return nil
}

type reportFlags struct {
	questionFlags
	failOn string
	whole  bool
	wait   time.Duration
	node   nodeFlags
	gate   gateFlags
}

func (r *reportFlags) register(command *kingpin.CmdClause) {
	r.questionFlags.register(command, "Say only whether this host can be rebooted now. Repeat it for hosts that stop together.")
	command.Flag("output", "Format: text or json.").Default("text").EnumVar(&r.output, "text", "json")
	r.node.register(command, &r.hosts)
	command.Flag("fail-on", "Exit 1 on a finding of this severity or worse: warning or critical. With --host the default is warning.").
		PlaceHolder("SEVERITY").EnumVar(&r.failOn, string(check.Warning), string(check.Critical))
	command.Flag("whole", "Say only what is missing: hosts, guests, nodes, pods without a node, and Ceph's copies. Exit 1 if anything is.").BoolVar(&r.whole)
	command.Flag("wait", "With --host or --whole, ask again for this long, until the answer is yes.").PlaceHolder("DURATION").DurationVar(&r.wait)
	r.gate.register(command)
}

func (r *reportFlags) validate() error {
	switch {
	case r.wait < 0:
		return errors.New("--wait must not be negative")
	case r.whole && (len(r.hosts) > 0 || r.node.given || r.failOn != ""):
		return errors.New("--whole does not go with --host, --node or --fail-on")
	case len(r.hosts) == 0 && r.strict:
		return errors.New("--strict needs --host")
	case len(r.hosts) == 0 && !r.whole && r.wait > 0:
		return errors.New("--wait needs --host or --whole")
	case r.gate.onlyGuests != nil && len(r.hosts) == 0:
		return errors.New("--only-guests needs --host")
	case len(r.gate.bootedAfter) > 0 && !r.whole:
		return errors.New("--booted-after needs --whole")
	}
	return r.questionFlags.validate()
}

func (r *reportFlags) parts() []string {
	if r.whole || len(r.hosts) > 0 {
		return report.HostParts()
	}
	return report.StackParts()
}

// failure returns why the report does not pass, or nil.
func (r *reportFlags) failure(facts *report.Report) error {
	failOn := check.Severity(r.failOn)
	if facts.Reboot != nil {
		return answerFailure(facts.Reboot.Answer, failOn)
	}
	if n := check.Count(facts.Findings, check.Info); r.whole && n > 0 {
		return fmt.Errorf("the stack is not whole: %s", words.Plural(n, "finding"))
	}
	if n := check.Count(facts.Findings, failOn); failOn != "" && n > 0 {
		return fmt.Errorf("%s at or above %s", words.Plural(n, "finding"), failOn)
	}
	isDown := func(f report.Finding) bool { return f.Check == check.SourceDown && !f.Accepted }
	if failOn == "" && slices.ContainsFunc(facts.Findings, isDown) {
		return errors.New("a part is down, so the report is incomplete")
	}
	return nil
}

func answerFailure(answer outage.Answer, failOn check.Severity) error {
	switch {
	case answer == outage.No:
		return errors.New("the answer is no")
	case answer == outage.Unknown:
		return errors.New("the answer is unknown")
	case answer == outage.AtACost && failOn != check.Critical:
		return errors.New("the answer is yes only at a cost; to go on regardless, add --fail-on=critical")
	}
	return nil
}

func (a *app) report(ctx context.Context) error {
	deadline := time.Now().Add(a.flags.report.wait)
	snapshot, err := a.loadWithProgress(ctx)
	if err != nil {
		return err
	}
	if a.flags.report.node.given {
		return a.reportNode(ctx, snapshot)
	}
	facts, err := a.awaitYes(ctx, snapshot, deadline)
	if err != nil {
		return err
	}
	if a.flags.report.output == "json" {
		err = report.WriteJSON(a.stdout, facts)
	} else {
		err = report.WriteText(a.stdout, facts, wantsColor(isTerminal(a.stdout), os.Getenv))
	}
	return cmp.Or(err, a.flags.report.failure(facts))
}

func (a *app) loadWithProgress(ctx context.Context) (*stack.Snapshot, error) {
	start := time.Now()
	defer a.console.erase()
	return a.loadedSnapshot(ctx, func(p health.Progress) { a.console.progress(p, time.Since(start)) })
}

// awaitYes reports anew until the report passes or the deadline has come, and returns the last.
func (a *app) awaitYes(ctx context.Context, snapshot *stack.Snapshot, deadline time.Time) (*report.Report, error) {
	var shown string
	for {
		facts, err := a.newReport(snapshot)
		if err != nil {
			return nil, usageError{withNodeHint(err, snapshot, a.flags.report.hosts)}
		}
		failure, left := a.flags.report.failure(facts), time.Until(deadline)
		if failure == nil || left <= 0 {
			return facts, nil
		}
		if reason := obstacle(facts, failure); reason != shown {
			shown = reason
			fmt.Fprintf(a.console, "Waiting for up to %v: %s\n", left.Round(time.Second), reason)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(min(askEvery, left)):
		}
		snapshot = a.sources.Snapshot(ctx, a.needs)
	}
}

// obstacle says what a report that does not pass waits for.
func obstacle(facts *report.Report, failure error) string {
	if facts.Reboot != nil {
		return facts.Reboot.Obstacle.String()
	}
	for _, f := range facts.Findings {
		if !f.Accepted {
			return f.Message.String()
		}
	}
	return failure.Error()
}

func (a *app) newReport(snapshot *stack.Snapshot) (*report.Report, error) {
	flags, options := &a.flags.report, a.checkOptions()
	switch {
	case len(flags.hosts) > 0:
		return report.ForHosts(outage.New(snapshot), options, report.Question{Hosts: flags.hosts, OnlyGuests: flags.gate.onlyGuests})
	case flags.whole:
		options.BootedAfter = flags.gate.bootedAfter
		return report.Describe(snapshot, options.Enabled, check.Missing(outage.New(snapshot), options)), nil
	}
	return report.New(assessment.New(snapshot, options, nil)), nil
}
