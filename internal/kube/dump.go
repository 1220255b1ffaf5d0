package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/flight"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

const fixDump = "save it with: kubectl get nodes,pods --all-namespaces -o json"

// DumpPath is a file or a folder of kubectl output.
type DumpPath struct {
	FS   fs.FS
	Name string // within FS
	Path string // for messages
}

// OSDumpPath returns the DumpPath of a path on this machine.
func OSDumpPath(path string) DumpPath {
	if absolute, err := filepath.Abs(path); err == nil && filepath.Dir(absolute) != absolute {
		return DumpPath{FS: os.DirFS(filepath.Dir(absolute)), Name: filepath.Base(absolute), Path: path}
	}
	return DumpPath{FS: os.DirFS(path), Name: ".", Path: path}
}

// Dump is a Kubernetes source that reads saved objects, again whenever a file changes.
type Dump struct {
	*store
	paths []DumpPath
	feeds []feed
	reads flight.Group[*Snapshot]
	tried atomic.Bool

	loaded   []dumpStamp
	outcomes map[string]error // of the last load, for each part that it found
}

// dumpStamp tells whether a file has changed.
type dumpStamp struct {
	path     string
	size     int64
	modified time.Time
}

// NewDump returns a Dump. It reads nothing yet.
func NewDump(paths []DumpPath, options Options) *Dump {
	s := newStore(options)
	return &Dump{store: s, paths: paths, feeds: s.feeds(options.Parts)}
}

// Run makes the first read.
func (d *Dump) Run(ctx context.Context) {
	d.Snapshot(ctx)
	d.tried.Store(true)
}

// Progress says whether the first read has ended.
func (d *Dump) Progress() health.Progress { return health.Progress{Tried: d.tried.Load()} }

// Snapshot reads the files if they have changed. If ctx ends first, the
// snapshot says that the source is down.
func (d *Dump) Snapshot(ctx context.Context) *Snapshot {
	snapshot, ok := d.reads.Do(ctx, func() *Snapshot {
		d.refresh()
		return d.snapshot(func(p health.Part) bool { return p.Up })
	})
	if !ok {
		late := health.Errorf(health.Timeout, "allow more time, or save the dump as JSON, which is read faster", "the dump is still being read")
		snapshot = &Snapshot{Name: d.name, Parts: d.tracker.Parts().Failed(late)}
	}
	return snapshot
}

func (d *Dump) refresh() {
	files, stamps, err := listDumpFiles(d.paths)
	switch {
	case err != nil:
		d.loaded, d.outcomes = nil, d.failAll(err)
	case !slices.Equal(stamps, d.loaded):
		d.loaded, d.outcomes = stamps, d.load(files)
	}
	for _, f := range d.feeds {
		err, found := d.outcomes[f.part]
		switch {
		case !found:
			// No pods in a dump means that none were saved, not that none run.
			d.tracker.Absent(f.part)
		case !d.tracker.Record(f.part, err) && health.Explain(err).Reason == health.Permission:
			d.loaded = nil // chmod changes no stamp
		}
	}
}

// failAll is for a fault that could have hidden objects of any kind.
func (d *Dump) failAll(err error) map[string]error {
	outcomes := map[string]error{}
	for i, f := range d.feeds {
		if _, found := d.outcomes[f.part]; found || !f.optional || i == 0 {
			outcomes[f.part] = err
		}
	}
	return outcomes
}

func (d *Dump) load(files []DumpPath) map[string]error {
	for _, f := range d.feeds {
		f.sink.begin()
	}
	outcomes := map[string]error{}
	var skipped []skippedItem
	for _, file := range files {
		r := dumpReader{file: file, feeds: d.feeds, tracker: d.tracker, found: map[string]bool{}}
		err := r.read()
		if err != nil && len(r.found) == 0 {
			return d.failAll(err)
		}
		// A file that breaks off leaves the sums of its kinds incomplete.
		for part := range r.found {
			outcomes[part] = cmp.Or(outcomes[part], err)
		}
		skipped = append(skipped, r.skipped...)
	}
	first := slices.IndexFunc(d.feeds, func(f feed) bool { _, found := outcomes[f.part]; return found })
	if first < 0 {
		return d.failAll(health.Errorf(health.Malformed, fixDump, "%s holds no object that an enabled collector reads", d.paths[0].Path))
	}
	for _, item := range skipped {
		d.tracker.Skip(d.feeds[first].part, item.where, item.where, item.err)
	}
	for _, f := range d.feeds {
		if err, found := outcomes[f.part]; !found {
			f.sink.clear()
		} else if err == nil {
			f.sink.commit()
		}
	}
	return outcomes
}

// listDumpFiles returns each path that is a file, and the JSON and YAML files
// in and below each that is a folder.
func listDumpFiles(paths []DumpPath) (files []DumpPath, stamps []dumpStamp, err error) {
	for _, root := range paths {
		before := len(files)
		err := fs.WalkDir(root.FS, root.Name, func(name string, entry fs.DirEntry, err error) error {
			file := DumpPath{FS: root.FS, Name: name, Path: filepath.Join(root.Path, strings.TrimPrefix(name, root.Name))}
			if err != nil {
				return explainDumpFile(file, err)
			}
			// Hidden entries include the old copies in a mounted ConfigMap.
			hidden := name != root.Name && strings.HasPrefix(entry.Name(), ".")
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			if hidden || entry.IsDir() || name != root.Name && !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))) {
				return nil
			}
			info, err := fs.Stat(root.FS, name)
			if err != nil {
				return explainDumpFile(file, err)
			}
			stamp := dumpStamp{path: file.Path}
			if info.Mode().IsRegular() { // a pipe can be read only once
				stamp.size, stamp.modified = info.Size(), info.ModTime()
			}
			files, stamps = append(files, file), append(stamps, stamp)
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		if len(files) == before {
			return nil, nil, health.Errorf(health.NotFound, fixDump, "%s holds no .json, .yaml or .yml file", root.Path)
		}
	}
	return files, stamps, nil
}

func explainDumpFile(file DumpPath, err error) error {
	reason, fix := health.Malformed, fixDump
	switch {
	case errors.Is(err, fs.ErrNotExist):
		reason, fix = health.NotFound, "check the path"
	case errors.Is(err, fs.ErrPermission):
		reason, fix = health.Permission, "let the exporter's user read it"
	case errors.As(err, new(*textfile.TooLargeError)):
		reason, fix = health.TooLarge, fmt.Sprintf("save it as JSON, which can have %d GiB, or as one file for each namespace", maxJSONSize>>30)
	}
	return health.Errorf(reason, fix, "cannot read %s: %v", file.Path, textfile.Cause(err))
}
