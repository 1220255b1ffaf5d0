package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

type reportFlags struct {
	output, host, failOn string
	hostGiven            bool // an empty variable in a script must not pass for a yes
}

func (r *reportFlags) register(command *kingpin.CmdClause) {
	command.Flag("output", "Format of the report: text or json.").Default("text").EnumVar(&r.output, "text", "json")
	command.Flag("host", "Say only whether this host can be rebooted now. Give CLUSTER/HOST if two clusters have the name.").
		PlaceHolder("HOST").IsSetByUser(&r.hostGiven).StringVar(&r.host)
	command.Flag("fail-on", "Exit 1 on a finding of this severity or worse: warning or critical. With --host the default is warning.").
		PlaceHolder("SEVERITY").EnumVar(&r.failOn, string(check.Warning), string(check.Critical))
}

func (a *app) report(ctx context.Context) error {
	start := time.Now()
	snapshot, err := a.loadedSnapshot(ctx, func(p health.Progress) { a.console.progress(p, time.Since(start)) })
	a.console.erase()
	if err != nil {
		return err
	}
	facts, err := a.newReport(snapshot)
	if err != nil {
		return usageError{err}
	}
	options := a.flags.report
	if options.output == "json" {
		err = report.WriteJSON(a.stdout, facts)
	} else {
		err = report.WriteText(a.stdout, facts, wantsColor(isTerminal(a.stdout), os.Getenv))
	}
	if err != nil {
		return err
	}

	failOn := check.Severity(options.failOn)
	if failOn == "" && options.hostGiven {
		failOn = check.Warning
	}
	if n := facts.Count(failOn); failOn != "" && n > 0 {
		return fmt.Errorf("%s at or above %s", words.Plural(n, "finding"), failOn)
	}
	return nil
}

func (a *app) newReport(snapshot *stack.Snapshot) (*report.Report, error) {
	enabled := func(collector string) bool { return *a.flags.collectors[collector] }
	if a.flags.report.hostGiven {
		return report.ForHost(snapshot, enabled, a.flags.report.host)
	}
	return report.New(snapshot, enabled), nil
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func wantsColor(terminal bool, getenv func(string) string) bool {
	return terminal && getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"
}

// console is stderr, shared by the log and a line of progress.
type console struct {
	out      io.Writer
	terminal bool

	mu    sync.Mutex
	shown time.Duration // how long loading had taken when progress was last shown
	open  int           // the width of the line of progress that is on the terminal
}

// Write takes a line of the log, which can quote a source.
func (c *console) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseLocked()
	if _, err := io.WriteString(c.out, words.PrintableLines(string(line))); err != nil {
		return 0, err
	}
	return len(line), nil
}

// progress rewrites one line on a terminal, and elsewhere adds one now and then.
// A small stack loads before the first.
func (c *console) progress(p health.Progress, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	every := 2 * time.Second
	if c.terminal {
		every = 250 * time.Millisecond
	}
	if took < c.shown+every {
		return
	}
	c.shown = took
	line := fmt.Sprintf("Loading the sources: %v", took.Truncate(time.Second))
	if p.Pending > 0 {
		line += ", " + words.Plural(p.Pending, "lookup") + " to go"
	}
	if !c.terminal {
		fmt.Fprintln(c.out, line)
		return
	}
	c.eraseLocked()
	c.open, _ = io.WriteString(c.out, line)
}

func (c *console) erase() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseLocked()
}

// eraseLocked writes spaces, which even a dumb terminal takes.
func (c *console) eraseLocked() {
	if c.open > 0 {
		fmt.Fprintf(c.out, "\r%*s\r", c.open, "")
		c.open = 0
	}
}
