package main

import (
	"io"
	"log/slog"

	"github.com/go-kit/log"
	sloggokit "github.com/tjhop/slog-gokit"
	"k8s.io/klog/v2"
)

// newLogger returns a logger whose lines go-kit writes. client-go's go there too.
func newLogger(w io.Writer, level, format string) *slog.Logger {
	w = log.NewSyncWriter(w)
	sink := log.NewLogfmtLogger(w)
	if format == "json" {
		sink = log.NewJSONLogger(w)
	}
	var least slog.Level
	_ = least.UnmarshalText([]byte(level)) // the flag allows only what this takes

	logger := slog.New(sloggokit.NewGoKitHandler(log.LoggerFunc(func(pairs ...any) error {
		// A slog.Value would be written as a string, even if it is a number.
		for i, item := range pairs {
			if value, ok := item.(slog.Value); ok {
				pairs[i] = value.Any()
			}
		}
		return sink.Log(pairs...)
	}), least))
	klog.SetSlogLogger(logger)
	return logger
}
