package pmxcfs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

const (
	// The dump of 10,000 guests is under 2 MiB, and pmxcfs itself keeps the
	// other files under 1 MiB.
	maxFileSize = 32 << 20
	maxReads    = 6

	fixDaemon = "check the cluster file system with: systemctl status pve-cluster"
)

// skipFunc reports a bad line. The key names it in a way that outlasts a move.
type skipFunc func(line int, key string, err error)

func (r *reader) skipper(part, name string) skipFunc {
	return func(line int, key string, err error) {
		r.incomplete[part] = true
		r.tracker.Skip(part, fmt.Sprintf("%s %.80s", name, key), fmt.Sprintf("%s:%d", r.path(name), line), err)
	}
}

// noting also sets *skipped, for a result that is cached and so is not parsed on each read.
func (skip skipFunc) noting(skipped *bool) skipFunc {
	return func(line int, key string, err error) {
		*skipped = true
		skip(line, key, err)
	}
}

// showCached notes that the read under way shows a cached result, which may lack a skipped line.
func (r *reader) showCached(part string, skipped bool) {
	r.incomplete[part] = r.incomplete[part] || skipped
}

func (r *reader) path(name string) string { return path.Join(r.folder.Path, name) }

// readGenerated reads one of the dot files. All readers share one buffer that
// the daemon can rebuild at any time, so a read can splice two versions into
// lines that look valid. Two copies that agree are whole.
func (r *reader) readGenerated(name string) (string, error) {
	for i := range maxReads {
		data, err := textfile.AppendBytes(r.copies[i%2][:0], r.folder.FS, name, maxFileSize)
		if err != nil {
			return "", r.explain(name, err)
		}
		r.copies[i%2] = data
		if i > 0 && bytes.Equal(r.copies[0], r.copies[1]) {
			return textfile.Text(data), nil
		}
	}
	return "", health.Errorf(health.Malformed, "the next scrape tries again; if this lasts, "+fixDaemon,
		"%s changed during each of %d reads", r.path(name), maxReads)
}

// readOptional reads a file that need not exist, and reports whether it does.
func (r *reader) readOptional(name string) (string, bool, error) {
	data, err := textfile.ReadBytes(r.folder.FS, name, maxFileSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", false, nil
	case err != nil:
		return "", false, r.explain(name, err)
	}
	return textfile.Text(data), true, nil
}

func (r *reader) explain(name string, err error) error {
	reason, fix := health.Unreachable, "check that the path names the /etc/pve folder, and "+fixDaemon
	_, tooLarge := errors.AsType[*textfile.TooLargeError](err)
	switch {
	case errors.Is(err, fs.ErrPermission):
		reason, fix = health.Permission, "add the user to group www-data; if it is in it, the folder is not mounted, so "+fixDaemon
	case errors.Is(err, fs.ErrNotExist):
		reason = health.NotFound
		fix = "point --proxmox.dir at /etc/pve or at a copy that includes its dot files; if /etc/pve is empty it is not mounted, so " + fixDaemon
	case tooLarge:
		reason, fix = health.TooLarge, "check that this is the file that Proxmox wrote"
	}
	return health.Errorf(reason, fix, "cannot read %s: %v", r.path(name), textfile.Cause(err))
}

func (r *reader) malformed(name string, err error) error {
	return health.Errorf(health.Malformed, "if this is a saved copy, copy the file again; otherwise "+fixDaemon,
		"cannot parse %s: %v", r.path(name), err)
}

// readJSON decodes an optional file into v, which an empty file leaves alone.
func readJSON[T any](r *reader, name string, v *T) error {
	text, _, err := r.readOptional(name)
	if err != nil || strings.TrimSpace(text) == "" {
		return err
	}
	if err := json.Unmarshal([]byte(text), v); err != nil {
		return r.malformed(name, err)
	}
	return nil
}

// lines yields each line with its number, without trailing space.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			if !yield(number, strings.TrimRight(line, " \t\r\n")) {
				return
			}
		}
	}
}
