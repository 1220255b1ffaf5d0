package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

const (
	// sampleWait is three of the periods in which a host writes its statistics.
	sampleWait = 30 * time.Second
	sampleGap  = 2 * time.Second
)

type nodeFlags struct {
	name         string
	given, rates bool
}

func (n *nodeFlags) register(command *kingpin.CmdClause, hosts *[]string) {
	command.Flag("node", "Say only what is wrong with this node, and which guests slow it. Give CLUSTER/NODE if two clusters have the name.").
		PlaceHolder("NODE").IsSetByUser(&n.given).StringVar(&n.name)
	command.Flag("rates", "With --node, wait about 10 s for a second sample, which disk and network rates take.").BoolVar(&n.rates)
	command.PreAction(func(*kingpin.ParseContext) error {
		switch {
		case n.given && len(*hosts) > 0:
			return errors.New("give --host or --node, not both")
		case n.given && n.name == "":
			return errors.New("--node must name a node")
		case n.rates && !n.given:
			return errors.New("--rates needs --node")
		}
		return nil
	})
}

func (a *app) reportNode(ctx context.Context, snapshot *stack.Snapshot) error {
	options := &a.flags.report
	facts, err := a.nodeReport(snapshot)
	for deadline := time.Now().Add(sampleWait); err == nil && options.node.rates && facts.Contention != nil && facts.Contention.LacksRates(); {
		if time.Now().After(deadline) {
			a.logger.Warn("No second sample has come, so there are no rates", "waited", sampleWait.String(), "fix", "check pvestatd on the host; a saved copy has only one sample")
			break
		}
		snapshot, err = a.nextSnapshot(ctx)
		if err == nil {
			facts, err = a.nodeReport(snapshot)
		}
	}
	if err != nil {
		return err
	}
	if options.output == "json" {
		err = report.WriteJSON(a.stdout, facts)
	} else {
		err = report.WriteNodeText(a.stdout, facts, wantsColor(isTerminal(a.stdout), os.Getenv))
	}
	return cmp.Or(err, options.failure(&report.Report{Findings: facts.Findings}))
}

func (a *app) nodeReport(snapshot *stack.Snapshot) (*report.NodeReport, error) {
	kubeCluster, name := "", a.flags.report.node.name
	if i := strings.LastIndex(name, "/"); i >= 0 {
		kubeCluster, name = name[:i], name[i+1:]
	}
	facts, err := report.ForNode(snapshot, a.checkOptions(), kubeCluster, name)
	if errors.Is(err, report.ErrNoSuchNode) {
		return nil, usageError{withHostHint(err, snapshot, name)}
	}
	return facts, err
}

// withHostHint is for a host that was given as --node, since Proxmox calls its hosts nodes.
func withHostHint(err error, snapshot *stack.Snapshot, name string) error {
	for _, source := range snapshot.Proxmox {
		if source.Last != nil && source.Last.Host(name) != nil {
			return fmt.Errorf("%w; --node is for Kubernetes nodes, and %s is a Proxmox host: give --host=%[2]s", err, name)
		}
	}
	return err
}

// withNodeHint is for a Kubernetes node that was given as --host.
func withNodeHint(err error, snapshot *stack.Snapshot, names []string) error {
	for _, source := range snapshot.Kubernetes {
		for _, name := range names {
			if _, notAHost := outage.Find(snapshot, name); notAHost != nil && source.Node(name) != nil {
				return fmt.Errorf("%w; --host is for Proxmox hosts, and %s is a Kubernetes node: give --node=%[2]s", err, name)
			}
		}
	}
	return err
}

func (a *app) nextSnapshot(ctx context.Context) (*stack.Snapshot, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(sampleGap):
	}
	read, cancel := context.WithTimeout(ctx, a.flags.timeout)
	defer cancel()
	return a.sources.Snapshot(read, a.needs), context.Cause(ctx)
}
