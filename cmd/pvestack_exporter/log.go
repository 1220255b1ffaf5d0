package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/go-kit/log"
	sloggokit "github.com/tjhop/slog-gokit"
	"k8s.io/klog/v2"

	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/words"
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
		for i, item := range pairs {
			pairs[i] = logValue(item)
		}
		return sink.Log(pairs...)
	}), least))
	klog.SetSlogLogger(logger)
	return logger
}

// logValue takes credentials and control characters out of text, whoever logs it.
func logValue(item any) any {
	// A slog.Value would be written as a string, even if it is a number.
	if value, ok := item.(slog.Value); ok {
		item = value.Any()
	}
	switch item.(type) {
	case string, error:
		return words.Printable(secret.Remove(fmt.Sprint(item)))
	}
	return item
}
