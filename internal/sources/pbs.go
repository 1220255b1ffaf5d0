package sources

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/backup"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	pbsapi "github.com/pvestack/pvestack_exporter/internal/pbs/api"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// PBSTokenVariable is the environment variable that can hold a backup server's token.
const PBSTokenVariable = pbsapi.TokenVariable

type pbsReader interface {
	runnable
	Identity() pbs.Identity
	Snapshot() *pbs.Snapshot
}

type pbsSource struct {
	runner
	config config.PBS
	access pbsapi.Access // zero for a sample
	reader pbsReader
}

// buildPBS takes from old the sources that have not changed.
func (s *Set) buildPBS(settings []config.PBS, old []*pbsSource) ([]*pbsSource, error) {
	if len(s.options.Needs.PBS) == 0 {
		return nil, nil
	}
	var all []*pbsSource
	for _, c := range settings {
		if i := slices.IndexFunc(old, func(p *pbsSource) bool { return reflect.DeepEqual(p.config, c) }); i >= 0 {
			all = append(all, old[i])
			continue
		}
		p, err := s.newPBS(c)
		if err != nil {
			return nil, err
		}
		p.source = p.reader
		all = append(all, p)
	}
	return all, nil
}

func (s *Set) newPBS(c config.PBS) (*pbsSource, error) {
	p := &pbsSource{config: c}
	if c.Sample != nil {
		p.reader = sampleServer{c.Sample, s.options.Now}
		return p, nil
	}
	u, pin, err := c.Endpoint()
	if err != nil {
		return nil, err
	}
	if c.TokenFile == "" && c.Token == "" {
		return nil, fmt.Errorf("the backup server at %s needs a token: give --pbs.token-file (token_file in the config file), or set %s",
			u.Hostname(), PBSTokenVariable)
	}
	name := cmp.Or(c.Name, u.Hostname())
	p.access = pbsapi.Access{URL: u, Token: c.Token, TokenFile: c.TokenFile, CAFile: c.CAFile, Fingerprint: pin}
	p.reader, err = pbsapi.New(p.access, pbsapi.Options{
		Name: name, Wanted: func() []pbs.Namespace { return s.namespacesOn(p) },
		Logger: s.options.Logger.With("source", "pbs", "server", name), Now: s.options.Now,
	})
	return p, err
}

// namespacesOn returns those that the Proxmox storages name on a backup server.
func (s *Set) namespacesOn(server *pbsSource) []pbs.Namespace {
	current := s.current.Load()
	var identities []pbs.Identity
	for _, p := range current.pbs {
		identities = append(identities, p.reader.Identity())
	}
	var namespaces []pbs.Namespace
	for _, p := range current.proxmox {
		for _, r := range p.reader.Repositories() {
			if i := pbs.Match(r, identities); i >= 0 && current.pbs[i] == server {
				namespaces = append(namespaces, pbs.Namespace{Datastore: r.Datastore, Name: r.Namespace})
			}
		}
	}
	return namespaces
}

// addBackups gives a snapshot of the Proxmox sources the backup servers, and the join to them. It makes no call.
func (c *configured) addBackups(snapshot *stack.Snapshot, needs stack.Needs) {
	joined := slices.Contains(needs.Proxmox, proxmox.PartBackup)
	if !joined && len(needs.PBS) == 0 {
		return
	}
	var servers []*pbs.Snapshot
	for _, p := range c.pbs {
		servers = append(servers, p.reader.Snapshot())
	}
	if len(needs.PBS) > 0 {
		snapshot.PBS = servers
	}
	if joined {
		snapshot.Backups = backup.Survey(snapshot.Proxmox, servers)
	}
}

// sampleServer is the demo's backup server.
type sampleServer struct {
	at  func(time.Time) *pbs.Snapshot
	now func() time.Time
}

func (sampleServer) Run(context.Context)       {}
func (sampleServer) Progress() health.Progress { return health.Progress{Tried: true} }
func (s sampleServer) Identity() pbs.Identity  { return s.Snapshot().Identity }
func (s sampleServer) Snapshot() *pbs.Snapshot { return s.at(s.now()) }
