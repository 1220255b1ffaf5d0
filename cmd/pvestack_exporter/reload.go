package main

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// reloader reads the config again, and keeps the old one if the new is bad.
type reloader struct {
	app                *app
	mu                 sync.Mutex
	successful, lastOK prometheus.Gauge
}

func newReloader(a *app, registry prometheus.Registerer) *reloader {
	gauge := func(name, help string) prometheus.Gauge {
		return promauto.With(registry).NewGauge(prometheus.GaugeOpts{Namespace: "pvestack", Name: name, Help: help})
	}
	r := &reloader{
		app:        a,
		successful: gauge("config_last_reload_successful", "Whether the last load of the config worked. If not, the one before is in use."),
		lastOK:     gauge("config_last_reload_success_timestamp_seconds", "When the config in use was loaded."),
	}
	r.successful.Set(1)
	r.lastOK.SetToCurrentTime()
	return r
}

func (r *reloader) reload(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	sources, settings, err := r.app.flags.load()
	if err == nil {
		err = r.app.sources.Apply(ctx, sources)
	}
	if err != nil {
		r.successful.Set(0)
		r.app.logger.Error("Reload failed, so the old config stays in use", "err", err)
		return err
	}
	r.app.settings.Store(settings)
	r.successful.Set(1)
	r.lastOK.SetToCurrentTime()
	r.app.logger.Info("Reloaded the config")
	return nil
}
