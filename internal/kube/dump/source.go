// Package dump reads a Kubernetes cluster from what kubectl get has saved.
package dump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/flight"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// Command returns the shell line that saves every kind. Unlike kubectl get with
// names, a raw list says so when it is empty, and a missing CRD fails only its own.
// The nodes come last, so that the exit status is theirs.
func Command() string {
	var paths []string
	for _, f := range slices.Backward(store.Table()) {
		paths = append(paths, f.GroupPath()+"/"+f.Resource)
	}
	return "for list in " + strings.Join(paths, " ") + "; do kubectl get --raw $list; done > dump.json"
}

func fixDump() string { return "save it with: " + Command() }

// Path is a file or a folder of kubectl output.
type Path struct {
	FS   fs.FS
	Name string // within FS
	Path string // for messages
}

// OSPath returns the Path of a path on this machine.
func OSPath(path string) Path {
	if absolute, err := filepath.Abs(path); err == nil && filepath.Dir(absolute) != absolute {
		return Path{FS: os.DirFS(filepath.Dir(absolute)), Name: filepath.Base(absolute), Path: path}
	}
	return Path{FS: os.DirFS(path), Name: ".", Path: path}
}

// Source is a Kubernetes source that reads saved objects, again whenever a file changes.
type Source struct {
	store *store.Store
	paths []Path
	feeds []store.Feed
	reads flight.Group[*kube.Snapshot]
	tried atomic.Bool

	loaded   []stamp
	outcomes map[string]error // of the last load, for each part that it found
}

// stamp tells whether a file has changed.
type stamp struct {
	path     string
	size     int64
	modified time.Time
}

// New returns a Source. It reads nothing yet.
func New(paths []Path, options store.Options) *Source {
	s := store.New(options)
	return &Source{store: s, paths: paths, feeds: s.Feeds()}
}

// Run makes the first read.
func (d *Source) Run(ctx context.Context) {
	d.Snapshot(ctx)
	d.tried.Store(true)
}

// NodeRecords returns the nodes in no order, stale or not.
func (d *Source) NodeRecords() []*kube.NodeRecord { return d.store.NodeRecords() }

// Progress says whether the first read has ended.
func (d *Source) Progress() health.Progress { return health.Progress{Tried: d.tried.Load()} }

// Snapshot reads the files if they have changed. If ctx ends first, the
// snapshot says that the source is down.
func (d *Source) Snapshot(ctx context.Context) *kube.Snapshot {
	snapshot, ok := d.reads.Do(ctx, func() *kube.Snapshot {
		d.refresh()
		return d.store.Snapshot(func(p health.Part) bool { return p.Up })
	})
	if !ok {
		late := health.Errorf(health.Timeout, "allow more time, or save the dump as JSON, which is read faster", "the dump is still being read")
		snapshot = &kube.Snapshot{Name: d.store.Name, Parts: d.store.Tracker.Parts().Failed(late)}
	}
	return snapshot
}

func (d *Source) refresh() {
	files, stamps, err := listFiles(d.paths)
	switch {
	case err != nil:
		d.loaded, d.outcomes = nil, d.failAll(err)
	case !slices.Equal(stamps, d.loaded):
		d.loaded, d.outcomes = stamps, d.load(files)
	}
	for _, f := range d.feeds {
		err, found := d.outcomes[f.Part]
		if !found {
			// kubectl shows nothing of a kind with no objects, so this may mean none, or none saved.
			d.store.Tracker.Absent(f.Part)
			continue
		}
		d.store.Tracker.Record(f.Part, err)
		if err != nil && health.Explain(err).Reason == health.Permission {
			d.loaded = nil // chmod changes no stamp
		}
	}
}

// failAll is for a fault that could have hidden objects of any kind. It spares
// the kinds that a dump need not have, unless this one had them.
func (d *Source) failAll(err error) map[string]error {
	outcomes := map[string]error{}
	for i, f := range d.feeds {
		_, found := d.outcomes[f.Part]
		if found || !f.AddOn && !f.Optional || i == 0 {
			outcomes[f.Part] = err
		}
	}
	return outcomes
}

func (d *Source) load(files []Path) map[string]error {
	for _, f := range d.feeds {
		f.Sink.Begin()
	}
	outcomes := map[string]error{}
	var skipped []skippedItem
	var fileParts []map[string]bool
	for _, file := range files {
		r := reader{file: file, feeds: d.feeds, tracker: d.store.Tracker, found: map[string]bool{}}
		err := r.read()
		if err != nil && len(r.found) == 0 {
			return d.failAll(err)
		}
		// A file that breaks off leaves the sums of its kinds incomplete.
		for part := range r.found {
			outcomes[part] = cmp.Or(outcomes[part], err)
		}
		skipped, fileParts = append(skipped, r.skipped...), append(fileParts, r.found)
	}
	spreadFailures(outcomes, fileParts)
	first := slices.IndexFunc(d.feeds, func(f store.Feed) bool { _, found := outcomes[f.Part]; return found })
	if first < 0 {
		return d.failAll(health.Errorf(health.Malformed, fixDump(), "%s holds no object that an enabled collector reads", d.paths[0].Path))
	}
	for _, item := range skipped {
		d.store.Tracker.Skip(d.feeds[first].Part, item.where, item.where, item.err)
	}
	for _, f := range d.feeds {
		if len(skipped) > 0 {
			f.Sink.NoteUnreadable()
		}
		err, found := outcomes[f.Part]
		if !found {
			f.Sink.Clear()
		} else if err == nil {
			f.Sink.Commit()
		}
	}
	return outcomes
}

// spreadFailures fails the kinds that are saved together with a failed one. Where
// each namespace has a file, one that breaks off may not have come to them.
func spreadFailures(outcomes map[string]error, fileParts []map[string]bool) {
	direct := maps.Clone(outcomes)
	for _, parts := range fileParts {
		var failure error
		for _, part := range slices.Sorted(maps.Keys(parts)) {
			failure = cmp.Or(failure, direct[part])
		}
		for part := range parts {
			outcomes[part] = cmp.Or(outcomes[part], failure)
		}
	}
}

// listFiles returns each path that is a file, and the JSON and YAML files
// in and below each that is a folder.
func listFiles(paths []Path) (files []Path, stamps []stamp, err error) {
	for _, root := range paths {
		before := len(files)
		err := fs.WalkDir(root.FS, root.Name, func(name string, entry fs.DirEntry, err error) error {
			file := Path{FS: root.FS, Name: name, Path: filepath.Join(root.Path, strings.TrimPrefix(name, root.Name))}
			if err != nil {
				return explainFile(file, err)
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
				return explainFile(file, err)
			}
			seen := stamp{path: file.Path}
			if info.Mode().IsRegular() { // a pipe can be read only once
				seen.size, seen.modified = info.Size(), info.ModTime()
			}
			files, stamps = append(files, file), append(stamps, seen)
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		if len(files) == before {
			return nil, nil, health.Errorf(health.NotFound, fixDump(), "%s holds no .json, .yaml or .yml file", root.Path)
		}
	}
	return files, stamps, nil
}

func explainFile(file Path, err error) error {
	reason, fix := health.Malformed, fixDump()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		reason, fix = health.NotFound, "check the path"
	case errors.Is(err, fs.ErrPermission):
		reason, fix = health.Permission, "let the exporter's user read it"
	case errors.Is(err, errEmpty):
		fix = "wait for kubectl to end, save it again, or remove it"
	case errors.Is(err, errClusterInfo):
		fix = "save it with: kubectl cluster-info dump --all-namespaces --output-directory=dump; then give that folder"
	case errors.As(err, new(*textfile.TooLargeError)):
		reason, fix = health.TooLarge, fmt.Sprintf("save it as JSON, which can have %d GiB, or as one file for each namespace", maxJSONSize>>30)
	}
	return health.Errorf(reason, fix, "cannot read %s: %v", file.Path, textfile.Cause(err))
}
