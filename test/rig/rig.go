// Package rig starts the built exporter and the real programs around it, on loopback.
package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// These limits turn a hang into a failure. They are far more than a busy machine needs.
const (
	// MaxRunTime is for a program that runs to its end.
	MaxRunTime = 10 * time.Minute
	// maxReplyTime is for the answer to a request or to a signal.
	maxReplyTime = 2 * time.Minute
)

// Root returns the folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Tool returns the path of a program that `make test` fetches. A test that
// lacks its program fails.
func Tool(t testing.TB, name string) string {
	t.Helper()
	tools := filepath.Join(Root(), ".tools")
	for _, dir := range []string{os.Getenv("KUBEBUILDER_ASSETS"), filepath.Join(tools, "bin"), filepath.Join(tools, "kubernetes", "bin")} {
		if path, err := exec.LookPath(filepath.Join(dir, name)); dir != "" && err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%s is missing; run: make tools", name)
	}
	return path
}

// FreeAddress returns a loopback address that nothing listens on, and that stays the
// test's while its server is down. The port is below those that Linux gives to
// connections, and a UDP socket keeps other tests from choosing it.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for port := 20000; port < 32768; port++ {
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if !listens(address) {
			t.Cleanup(func() { claim.Close() })
			return address
		}
		claim.Close()
	}
	t.Fatal("no port is free")
	return ""
}

// listens asks by connecting. A listener of its own would live on for a moment in any process that another test is just starting.
func listens(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return !errors.Is(err, syscall.ECONNREFUSED)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WriteFile writes a file in a new folder, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// WriteScript writes a shell script, and returns its path.
func WriteScript(t testing.TB, commands string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script.sh")
	// A fork must not hold the script open for writing while it is run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+commands+"\n"), 0o700))
	return path
}

// Eventually calls check until it returns nil, and ends the test if it has not within limit.
func Eventually(t testing.TB, limit time.Duration, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("not within %v: %v", limit, err)
		}
	}
}

// Get returns the body of a reply, and an error unless its status is 200.
func Get(ctx context.Context, url string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	resp, err := (&http.Client{Timeout: maxReplyTime}).Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %.500s", url, resp.Status, body)
	}
	return string(body), err
}

// Output runs a program to its end, and returns what it printed. It ends the test on a failure.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, maxReplyTime
	Must(t, cmd.Start())
	defer time.AfterFunc(MaxRunTime, func() { _ = cmd.Process.Kill() }).Stop() // it may have just ended
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.String()
}

// Process is a program that runs until the test ends.
type Process struct {
	Cmd    *exec.Cmd
	exited chan struct{}

	mu  sync.Mutex
	log bytes.Buffer
}

// Start starts cmd. If the test fails, the end of its output is logged.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p, p, time.Second
	Must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Stop gives the exit code
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Stop(syscall.SIGKILL)
		if log := p.Log(); t.Failed() {
			t.Logf("output of %s:\n%s", filepath.Base(cmd.Path), log[max(0, len(log)-4000):])
		}
	})
	return p
}

// Write takes the program's output.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(data)
}

// Log returns the program's output so far.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// Stop sends a signal, waits for the program to end, and returns its exit code.
// A program that does not end is killed, which gives -1.
func (p *Process) Stop(signal syscall.Signal) int {
	_ = p.Cmd.Process.Signal(signal) // it may have ended already
	defer time.AfterFunc(maxReplyTime, func() { _ = p.Cmd.Process.Kill() }).Stop()
	<-p.exited
	return p.Cmd.ProcessState.ExitCode()
}

// AwaitURL waits until url answers with 200.
func AwaitURL(t testing.TB, url string) {
	t.Helper()
	Eventually(t, 2*time.Minute, func() error {
		_, err := Get(t.Context(), url)
		return err
	})
}
