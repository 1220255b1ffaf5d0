package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"

	"github.com/pvestack/pvestack_exporter/collector"
)

type flags struct {
	command  string
	answered bool // by --help or --version

	sources    sourceFlags
	check      bool
	accept     []string
	collectors map[string]*bool
	timeout    time.Duration
	report     reportFlags
	plan       planFlags
	advise     adviseFlags
	repeated   []string // in the commands of a plan

	web                 *web.FlagConfig
	metricsPath         string
	maxRequests         int
	noExporterMetrics   bool
	lifecycle           bool
	nodeDetail          bool
	logLevel, logFormat string
}

// keyForm is how a flag names findings.
const keyForm = "CHECK[:LABEL=VALUE,...]"

var metricsPathForm = regexp.MustCompile(`^(/\w[\w.-]*)+$`)

func parseFlags(args []string, stdout io.Writer) (*flags, error) {
	f := &flags{collectors: map[string]*bool{}}
	app := kingpin.New(program, "Prometheus exporter for Kubernetes, and game servers on it, on Proxmox VE.")
	app.Version(version.Print(program)).UsageWriter(stdout).ErrorWriter(io.Discard).Terminate(func(int) {
		// kingpin goes on after this, and would print the usage again.
		f.answered = true
		app.UsageWriter(io.Discard)
	})
	setUpHelp(app)

	app.Command("serve", "Serve metrics and pages over HTTP.").Default()
	collect := app.Command("collect", "Print one scrape and exit: 0, or 1 if a part is down.")
	report := app.Command("report", "Print what is wrong, what to do about it, and what stands on what. Exit 1 if a part is down.")
	plan := app.Command("plan", "Print the steps to reboot each host in turn, and run none. Exit 0, or 1 if a host cannot go.")
	advise := app.Command("advise", "Print the fewest moves after which any host can fail, and make none. Exit 0, or 1 if no moves do.")
	for _, command := range []*kingpin.CmdClause{collect, report, plan, advise} {
		command.Flag("timeout", "How long to wait for the sources.").Default("1m").DurationVar(&f.timeout)
	}
	f.report.register(report)
	f.plan.register(plan)
	f.advise.register(advise)
	app.Action(func(parsed *kingpin.ParseContext) error {
		f.repeated = repeatedFlags(parsed)
		return nil
	})

	f.sources.register(app)
	app.Flag("accept", "Let findings of this check, with these labels, count against no answer, exit status or alert. Repeatable.").
		PlaceHolder(keyForm).StringsVar(&f.accept)
	app.Flag("config.check", "Check the flags and the config file, then exit.").BoolVar(&f.check)
	for name, help := range collector.All {
		f.collectors[name] = app.Flag("collector."+name, "Export "+help+".").Default(strconv.FormatBool(collector.OnByDefault(name))).Bool()
	}

	f.web = kingpinflag.AddFlags(app, ":10221")
	app.Flag("web.telemetry-path", "Path of the metrics.").Default("/metrics").StringVar(&f.metricsPath)
	app.Flag("web.max-requests", "Most scrapes to serve at once, and most pages; 0 for no limit.").Default("40").IntVar(&f.maxRequests)
	app.Flag("web.disable-exporter-metrics", "Leave out the go_*, process_* and promhttp_* metrics.").BoolVar(&f.noExporterMetrics)
	app.Flag("web.enable-lifecycle", "Allow POST /-/reload.").BoolVar(&f.lifecycle)
	var nodeDetailGiven bool
	app.Flag("web.enable-node-detail", "Serve node detail, which shows pod names and event messages. On with --demo.").
		IsSetByUser(&nodeDetailGiven).BoolVar(&f.nodeDetail)
	app.Flag("log.level", "Least severe level to log: debug, info, warn or error.").Default("info").EnumVar(&f.logLevel, "debug", "info", "warn", "error")
	app.Flag("log.format", "Format of the log: logfmt or json.").Default("logfmt").EnumVar(&f.logFormat, "logfmt", "json")

	if slices.Contains(args, "--help-man") {
		f.answered = true
		return f, writeManPage(app)
	}
	var err error
	f.command, err = app.Parse(args)
	f.nodeDetail = f.nodeDetail || f.sources.demo && !nodeDetailGiven
	switch {
	case f.answered:
		return f, nil
	case err != nil:
		return nil, withHint(err, app.Model(), args)
	case !metricsPathForm.MatchString(f.metricsPath) || f.metricsPath == "/pve" || strings.HasPrefix(f.metricsPath, "/api/"):
		return nil, errors.New("--web.telemetry-path must be a path such as /metrics that no other route has")
	case f.maxRequests < 0:
		return nil, errors.New("--web.max-requests must not be negative")
	}
	if err := cmp.Or(f.report.validate(), f.plan.validate(), f.advise.validate()); err != nil {
		return nil, err
	}
	if err := web.Validate(*f.web.WebConfigFile); err != nil {
		return nil, fmt.Errorf("cannot use --web.config.file: %w", err)
	}
	return f, nil
}

func (f *flags) enabled(collector string) bool { return *f.collectors[collector] }
