package pods

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

const (
	hostKey = "kubernetes.io/hostname"
	zoneKey = "zone"
	gpu     = "example.com/gpu"
)

// scenario is a row of a table test.
type scenario struct {
	name string
	// nodes are such as "a zone=1 cpu=2 taint=key:value:NoSchedule, b down, c cordoned". The
	// other words are labels. A node has 4 CPUs, 16 of memory and 110 pods unless it says otherwise.
	nodes   string
	pods    []replicas
	budgets []kube.Budget
	volumes map[string]kube.Volume // by the name of their claim
	change  func(*kube.Snapshot)
	going   string // a, unless it is set
	both    string // the fates of the pods by name, such as "moves, pending/resources"
	loss    string
	drain   string
}

// replicas are the pods NAME-0 and so on, which have the label app=NAME.
type replicas struct {
	name, namespace string
	// on has a node for each pod, or "-" for one that waits. It may end in ":unready", ":starting" or ":terminating".
	on          string
	asks        string // such as "cpu=1 memory=2"
	labels      string
	controller  kube.Controller // ReplicaSet unless it is set
	bare        bool
	unseen      bool // they have no managedFields
	constraints kube.Constraints
	volumes     *kube.Volumes // a "#" in a claim's name is the pod's number
	game        game.ID
}

func pairs(text string) map[string]string {
	all := map[string]string{}
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
		all[key] = value
	}
	return all
}

func amounts(text string) (resources kube.Resources) {
	for name, value := range pairs(text) {
		if number, err := strconv.ParseFloat(value, 64); err == nil && slices.Contains([]string{kube.CPU, kube.Memory, kube.Pods, gpu}, name) {
			resources = resources.Plus(kube.Amount{Name: name, Value: number})
		}
	}
	return resources
}

func selecting(labels string) *kube.Selector {
	selector := &kube.Selector{}
	for key, value := range pairs(labels) {
		selector.Requirements = append(selector.Requirements, kube.Requirement{Key: key, Operator: kube.In, Values: strings.Split(value, ",")})
	}
	return selector
}

func (r replicas) addTo(byNode map[string][]*kube.Pod) {
	namespace, demand := cmp.Or(r.namespace, "default"), &kube.Demand{Requests: amounts(r.asks), SpecRequests: amounts(r.asks)}
	for i, word := range strings.Fields(r.on) {
		node, state, _ := strings.Cut(word, ":")
		p := &kube.Pod{
			Namespace: namespace, Name: fmt.Sprint(r.name, "-", i), Demand: demand, Constraints: &r.constraints, Game: r.game,
			Labels: kube.NewLabels(pairs(fmt.Sprintf("app=%s index=%d %s", r.name, i, r.labels))),
			Ready:  state == "" && node != "-", Starting: state == "starting" || node == "-", Terminating: state == "terminating",
		}
		p.TemplateUnseen = r.unseen
		if !r.bare {
			p.Controller = cmp.Or(r.controller, kube.ReplicaSet)
			kind := map[kube.Controller]string{kube.StatefulSet: "StatefulSet"}[p.Controller]
			p.Workload = unique.Make(kube.Workload{Namespace: namespace, Kind: cmp.Or(kind, "Deployment"), Name: r.name})
		}
		if r.volumes != nil {
			p.Volumes = &kube.Volumes{Unmodelled: r.volumes.Unmodelled}
			for _, claim := range r.volumes.Claims {
				p.Volumes.Claims = append(p.Volumes.Claims, strings.ReplaceAll(claim, "#", strconv.Itoa(i)))
			}
		}
		byNode[node] = append(byNode[node], p)
	}
}

func (s scenario) cluster() (c *Cluster, going []int) {
	byNode := map[string][]*kube.Pod{}
	for _, r := range s.pods {
		r.addTo(byNode)
	}
	snapshot := &kube.Snapshot{Unscheduled: kube.NewAllocation(byNode["-"]), Scheduling: kube.Scheduling{
		Budgets: map[kube.Key]*kube.Budget{}, Claims: map[kube.Key]*kube.Claim{}, Volumes: map[kube.Key]*kube.Volume{}, CSINodes: map[kube.Key]*kube.CSINode{},
	}}
	var down []bool
	for i, text := range strings.Split(s.nodes, ",") {
		name := strings.Fields(text)[0]
		words := pairs(text + " " + hostKey + "=" + name)
		n := &kube.NodeRecord{Name: name, Labels: kube.NewLabels(words), Allocatable: amounts("cpu=4 memory=16 pods=110 " + text)}
		_, n.Unschedulable = words["cordoned"]
		if taint := strings.Split(words["taint"], ":"); len(taint) == 3 {
			n.Taints = []kube.Taint{{Key: taint[0], Value: taint[1], Effect: taint[2]}}
		}
		_, isDown := words["down"]
		snapshot.Nodes, down = append(snapshot.Nodes, kube.Node{NodeRecord: n, Allocation: kube.NewAllocation(byNode[name])}), append(down, isDown)
		if slices.Contains(strings.Fields(cmp.Or(s.going, "a")), name) {
			going = append(going, i)
		}
	}
	for i, b := range s.budgets {
		b.Key = kube.Key{Namespace: "default", Name: fmt.Sprint("budget-", i)}
		snapshot.Scheduling.Budgets[b.Key] = &b
	}
	for name, volume := range s.volumes {
		snapshot.Scheduling.Claims[kube.Key{Namespace: "default", Name: name}] = &kube.Claim{Volume: name}
		snapshot.Scheduling.Volumes[kube.Key{Name: name}] = &volume
	}
	if s.change != nil {
		s.change(snapshot)
	}
	return NewCluster(snapshot, func(node int) bool { return !down[node] }), going
}

// describe writes fate/reason(lacks)?gap, and then whether it is pinned, or may be refused.
func describe(results []Result) string {
	var fates []string
	for _, r := range results {
		text := string(r.Fate)
		if r.Reason != "" {
			text += "/" + string(r.Reason)
		}
		if r.Lacks != nil {
			text += "(" + strings.Join(r.Lacks, " ") + ")"
		}
		if r.Gap != "" {
			text += "?" + string(r.Gap)
		}
		if r.Pinned {
			text += " pinned"
		}
		if r.Budgets != nil && r.Reason != Budget {
			text += " or refused"
		}
		fates = append(fates, text)
	}
	return strings.Join(fates, ", ")
}

func runScenarios(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			c, going := s.cluster()
			if s.both+s.loss+s.drain == "" {
				t.Fatal("the row expects nothing")
			}
			for mode, want := range [...]string{Loss: cmp.Or(s.loss, s.both), Drain: cmp.Or(s.drain, s.both)} {
				if got := describe(c.Simulate(Mode(mode), going)); want != "" && got != want {
					t.Errorf("%s: got %q, want %q", [...]string{Loss: "loss", Drain: "drain"}[mode], got, want)
				}
			}
		})
	}
}
