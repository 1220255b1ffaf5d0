package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/server"
)

const (
	// readTime is for a request's headers and body.
	readTime = 10 * time.Second
	// shutdownTime lets a scrape with the default timeout finish.
	shutdownTime = 10 * time.Second
)

func (a *app) serve(ctx context.Context) error {
	registry := newRegistry()
	reloader := newReloader(a, registry)
	options := server.Options{
		Sources: a.sources, Collectors: a.collectors, Own: registry, Logger: a.logger,
		MetricsPath: a.flags.metricsPath, MaxRequests: a.flags.maxRequests, NodeDetail: a.flags.nodeDetail,
		Assessments: a.assessments, Programs: func() *shell.Programs { return &a.settings.Load().programs },
	}
	if !a.flags.noExporterMetrics {
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		options.Instrument = registry
	}
	if a.flags.lifecycle {
		options.Reload = func() error { return reloader.reload(ctx) }
	}
	handler, err := server.New(options)
	if err != nil {
		return err
	}

	background, stop := context.WithCancel(ctx)
	defer stop()
	a.keepAssessing(background)

	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	a.logger.Info("Starting "+program, "version", version.Info())
	httpServer := &http.Server{Handler: handler, ReadTimeout: readTime, IdleTimeout: 5 * time.Minute}
	stopped := make(chan error, 1)
	go func() { stopped <- web.ListenAndServe(httpServer, a.flags.web, a.logger) }()
	for {
		select {
		case <-hangups:
			_ = reloader.reload(ctx) // it logs its own failure
		case err := <-stopped:
			return fmt.Errorf("cannot serve: %w; check --web.listen-address", err)
		case <-ctx.Done():
			a.logger.Info("Shutting down")
			grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
			defer cancel()
			if err := httpServer.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
				return err
			}
			return httpServer.Close()
		}
	}
}
