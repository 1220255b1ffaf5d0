package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func wantsColor(terminal bool, getenv func(string) string) bool {
	return terminal && getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"
}

// printableLines replaces control characters, and passes on only whole lines, so that no character is cut in two.
type printableLines struct {
	out     io.Writer
	partial []byte
}

func (p *printableLines) Write(data []byte) (int, error) {
	p.partial = append(p.partial, data...)
	end := bytes.LastIndexByte(p.partial, '\n') + 1
	_, err := io.WriteString(p.out, words.PrintableLines(string(p.partial[:end])))
	p.partial = p.partial[end:]
	return len(data), err
}

// console is stderr, shared by the log and a line of progress.
type console struct {
	out      io.Writer
	terminal bool

	mu    sync.Mutex
	shown time.Duration // how long the task had taken when progress was last shown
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

// progress shows how far loading has come.
func (c *console) progress(p health.Progress, took time.Duration) {
	line := fmt.Sprintf("Loading the sources: %v", took.Truncate(time.Second))
	if p.Pending > 0 {
		line += ", " + words.Plural(p.Pending, "lookup") + " to go"
	}
	c.show(took, line)
}

// restart begins the progress of another task.
func (c *console) restart() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shown = 0
}

// show rewrites one line on a terminal, and elsewhere adds one now and then.
// A small task ends before the first.
func (c *console) show(took time.Duration, line string) {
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
