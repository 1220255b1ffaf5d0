package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// assessor finds the causes of one sort. It has one of the two functions.
type assessor struct {
	needs      []need
	proxmox    func(*assessment, *ProxmoxOutcome) // for each Proxmox cluster that loses a host
	kubernetes func(*assessment, *KubeOutcome)    // for each Kubernetes cluster
}

// assessors is the one list of what an answer is made of, and of the parts that it rests on.
func assessors() []assessor {
	return []assessor{
		hostAssessor(), quorumAssessor(), cephAssessor(), haAssessor(), haRoomAssessor(), guestAssessor(), storageAssessor(),
		placementAssessor(), controlPlaneAssessor(), volumeAssessor(), operatorAssessor(),
		workloadAssessor(), budgetAssessor(), podRoomAssessor(), gameAssessor(),
	}
}

// need is a part that an assessor rests on. While the part is down, denied, pending, turned off or
// incomplete, the answer has a gap, with no code in the assessor.
type need struct {
	part string
	gap  string // the word for what is then not known; see GapRules

	// One of these says whether the part bears on an outcome, and so which kind of source has it.
	// This is where evidence closes a gap: budgets do not matter to a host without pods.
	// With neither, the part is read and never leaves a gap.
	inProxmox    func(*ProxmoxOutcome) bool
	inKubernetes func(*KubeOutcome) bool

	// required says that what the assessor finds without the part could be wrong, and not only too little.
	// The assessor then does not run, unless the gap is accepted.
	required bool
	// dispensable says that a source which does not have the part at all leaves no gap.
	dispensable bool
	// ofEveryHost says that the gap is there if any host does not answer for the part, and not only one that goes.
	ofEveryHost bool
	// blocksPlan says that no later step would catch what this gap hides, though others with its word let a plan go on.
	blocksPlan bool
}

func always[O ProxmoxOutcome | KubeOutcome](*O) bool { return true }

// Parts returns the parts that an outcome rests on.
func Parts() []string {
	parts := []string{proxmox.PartStatus, kube.PartNodes}
	for _, a := range assessors() {
		for _, n := range a.needs {
			if !slices.Contains(parts, n.part) {
				parts = append(parts, n.part)
			}
		}
	}
	return parts
}

// assessment gathers the causes of one outcome.
type assessment struct {
	*Outcome
	snapshot *stack.Snapshot
	scenario Scenario
	// unusable has the sources whose hosts or nodes are in doubt. Every assessor requires those.
	unusable map[stack.Subject]bool
}

// addCauses runs every assessor on an outcome that has its facts.
func (m *Model) addCauses(o *Outcome, s Scenario) {
	a := &assessment{Outcome: o, snapshot: m.snapshot, scenario: s, unusable: map[stack.Subject]bool{}}
	a.checkSources()
	for _, row := range assessors() {
		for _, p := range o.Proxmox {
			if row.proxmox != nil && a.meetsInProxmox(row.needs, p) {
				row.proxmox(a, p)
			}
		}
		for _, k := range o.Kubernetes {
			if row.kubernetes != nil && a.meetsInKubernetes(row.needs, k) {
				row.kubernetes(a, k)
			}
		}
	}
}

// checkSources adds a gap for each source whose hosts or nodes are not known in full.
func (a *assessment) checkSources() {
	check := func(c PartUnread, what string) {
		a.unusable[c.Source] = !a.meets(need{gap: what, required: true}, c)
	}
	for _, source := range a.snapshot.Proxmox {
		if slices.ContainsFunc(a.scenario.Hosts, func(t Target) bool { return slices.Contains(t.sources, source) }) {
			check(ProxmoxPart(a.snapshot, source, proxmox.PartStatus), GapHosts)
		}
	}
	for _, source := range a.snapshot.Kubernetes {
		check(KubernetesPart(a.snapshot, source, kube.PartNodes), GapNodes)
	}
	if len(a.snapshot.Kubernetes) == 0 {
		a.notChecked(GapKubernetes)
	}
}

// meetsInProxmox adds the gaps that the parts of a Proxmox cluster leave, and reports whether an assessor can run.
func (a *assessment) meetsInProxmox(needs []need, p *ProxmoxOutcome) bool {
	if a.unusable[stack.Subject{PVECluster: p.Source.Name}] {
		return false
	}
	canRun := true
	for _, n := range needs {
		if n.inProxmox == nil || !n.inProxmox(p) {
			continue
		}
		state := ProxmoxPart(a.snapshot, p.Source, n.part)
		for i := range p.Source.Cluster.Hosts {
			if h := &p.Source.Cluster.Hosts[i]; n.ofEveryHost || p.loses(h) {
				state = state.OnHost(h)
			}
		}
		canRun = a.meets(n, state) && canRun
	}
	return canRun
}

// meetsInKubernetes is meetsInProxmox for a Kubernetes cluster, whose nodes stand on the Proxmox clusters.
func (a *assessment) meetsInKubernetes(needs []need, k *KubeOutcome) bool {
	if a.unusable[stack.Subject{KubeCluster: k.Cluster.Source.Name}] {
		return false
	}
	canRun := true
	for _, p := range a.Proxmox {
		canRun = a.meetsInProxmox(needs, p) && canRun
	}
	for _, n := range needs {
		if n.inKubernetes != nil && n.inKubernetes(k) {
			canRun = a.meets(n, KubernetesPart(a.snapshot, k.Cluster.Source, n.part)) && canRun
		}
	}
	return canRun
}

// meets adds the gap that a part leaves, if it does, and reports whether the assessor can run all the same.
func (a *assessment) meets(n need, c PartUnread) bool {
	if c.State == PartRead || c.State == PartAbsent && n.dispensable {
		return true
	}
	c.What = n.gap
	c.blocks = n.blocksPlan
	if !slices.ContainsFunc(a.Causes, func(other Cause) bool { return other.Weight() == Gap && other.Key() == c.Key() }) {
		a.add(c)
	}
	return !n.required || a.Terms.Accepts(c.Key())
}

func (a *assessment) add(c Cause) { a.Causes = append(a.Causes, c) }

// hasGap reports whether a gap with the word has been added.
func (a *assessment) hasGap(what string) bool {
	return slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Weight() == Gap && c.Key().What == what })
}

// notChecked adds a gap by its word, unless the part that is its reason has been named already.
func (a *assessment) notChecked(what string) {
	if !a.hasGap(what) {
		a.add(Unchecked{What: what})
	}
}
