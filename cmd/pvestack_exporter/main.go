// Command pvestack_exporter shows Prometheus a stack of Proxmox VE hosts, their
// guests, the Kubernetes nodes in those, and the game servers on the nodes.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/common/version"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/sources"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

const program = "pvestack_exporter"

// gcPercent trades a little CPU, since a scrape makes little garbage, for a
// quarter less heap than Go's default of 100.
const gcPercent = 50

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	// Only make stamps a version, but go install knows the module's.
	if build, ok := debug.ReadBuildInfo(); ok && version.Version == "" {
		version.Version = strings.TrimPrefix(build.Main.Version, "v")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", program, words.PrintableLines(secret.Remove(err.Error())))
	}
	os.Exit(exitCode(err))
}

// usageError is a fault in the flags or the config.
type usageError struct{ error }

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(usageError)):
		return 2
	}
	return 1
}

// app is what every command works with.
type app struct {
	flags          *flags
	logger         *slog.Logger
	collectors     *collector.Set
	needs          stack.Needs // what the command reads
	sources        *sources.Set
	settings       atomic.Pointer[settings]
	assessments    *assessment.Keeper // only serve renews them
	stdout, stderr io.Writer
	console        *console // stderr of every command but serve
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	f, err := parseFlags(args, stdout)
	if err != nil {
		return usageError{fmt.Errorf("%w; see --help", err)}
	}
	if f.answered {
		return nil
	}
	c, settings, err := f.load()
	if err != nil {
		return usageError{err}
	}

	a := &app{flags: f, stdout: stdout, stderr: stderr}
	if f.command != "serve" {
		a.console = &console{out: stderr, terminal: isTerminal(stderr)}
		a.stderr = a.console
	}
	a.logger = newLogger(a.stderr, f.logLevel, f.logFormat)
	a.settings.Store(settings)
	a.assessments = &assessment.Keeper{Options: a.checkOptions, Logger: a.logger, Now: time.Now}
	a.collectors = collector.New(f.enabled, time.Now)
	a.needs = a.collectors.Needs()
	switch f.command {
	case "plan":
		a.needs = report.Needs(a.needs, report.PlanParts())
	case "advise":
		a.needs = report.Needs(a.needs, report.HostParts())
	case "report":
		a.needs = report.Needs(a.needs, f.report.parts())
		if f.report.node.given {
			a.needs.PBS = nil // its first listing can take minutes, and says nothing of a node
		}
	}
	a.sources = sources.New(sources.Options{Needs: a.needs, NodeDetail: f.nodeDetail, Logger: a.logger, Now: time.Now})
	if f.check {
		if err := a.sources.Check(c); err != nil {
			return usageError{err}
		}
		_, err := fmt.Fprintf(stdout, "The config is valid: %d Proxmox and %d Kubernetes sources.\n", len(c.Proxmox), len(c.Kubernetes))
		return err
	}
	if err := a.sources.Apply(ctx, c); err != nil {
		return usageError{err}
	}
	defer a.sources.Close()

	switch f.command {
	case "collect":
		return a.collect(ctx)
	case "report":
		return a.report(ctx)
	case "plan":
		return a.plan(ctx)
	case "advise":
		return a.advise(ctx)
	default:
		return a.serve(ctx)
	}
}
