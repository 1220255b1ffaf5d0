package check

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// gapWords put the word of a gap into plain words.
type gapWords struct {
	// topic ends the sentence "Not checked: ...".
	topic string
	// fix names the one thing that would close the gap, where no cause of its own does.
	fix prose.Text
}

func gapWording(what string) gapWords {
	overAPI := say("Read Proxmox over the API, with `--proxmox.url`, since the files do not say.")
	byHand := say("Once you have checked it by hand, accept `%s`.", FormatKey(outage.Unchecked{What: what}.Key()))
	topics := map[string]gapWords{
		outage.GapKubernetes: {"Kubernetes, as no source for it is configured", say("If Kubernetes runs here, give `--kubernetes.kubeconfig` or `--kubernetes.dump`.")},
		outage.GapBadInput:   {topic: "input that could not be parsed"},

		outage.GapHosts:      {topic: "the hosts and their guests"},
		outage.GapHostState:  {topic: "what runs on a host that is not online"},
		outage.GapStatistics: {topic: "whether the hosts' statistics are current"},
		outage.GapQuorum:     {topic: "the votes for quorum"},
		outage.GapQDevice:    {topic: "whether the other hosts get the vote of a QDevice"},
		outage.GapCeph:       {"Ceph", say("%s Or ask `ceph osd ok-to-stop` and `ceph mon ok-to-stop`.", overAPI)},
		outage.GapCephState:  {topic: "whether Ceph can spare the host"},

		outage.GapConfigs:    {topic: "the guests' configs"},
		outage.GapGuestState: {topic: "whether some guests run"},
		outage.GapGuestFate:  {topic: "whether some guests can move"},
		outage.GapHA:         {topic: "what HA would do"},
		outage.GapHARules:    {topic: "HA's rules"},
		outage.GapStorage:    {topic: "the storages of the guests"},
		outage.GapMappings:   {topic: "the mappings of the guests' devices"},
		outage.GapHARoom:     {topic: "the room for HA's guests"},
		outage.GapZFSCache:   {topic: "how much memory the ZFS cache would give back"},
		guests.Bridges:       {"whether the guests' new hosts have their bridges", say("%s If you do already, the token must see the bridges.", overAPI)},
		guests.CPUFlags:      {"whether the guests' new hosts can run their CPU types", say("%s If you do already, give the VMs a type such as x86-64-v2-AES.", overAPI)},
		guests.Devices:       {"whether the guests' new hosts have their devices", byHand},
		guests.GuestConfig:   {"what some keys of the guests' configs ask of a host", byHand},
		guests.HATargets:     {"whether HA chooses hosts on which the guests fit and start", say("Restrict the guests with HA rules.")},
		guests.Replicas:      {"where the replicas of some disks or volumes are, and whether they are current", overAPI},
		guests.Snapshots:     {"the volumes of the guests' snapshots", waitForSources()},
		guests.Snippets:      {"whether the guests' new hosts have copies of their snippets", say("Move the hookscripts and cloud-init files to a shared storage.")},
		guests.TargetMemory:  {"the free memory of the guests' new hosts", say("Check pvestatd on them.")},
		guests.TargetStorage: {"whether the storages of the guests' new hosts are active and have room", say("Run `pvesm status` on them.")},
		guests.TargetVersion: {"whether a host on an older release can take a running VM", say("Upgrade that host first.")},

		outage.GapNodes:        {topic: "the nodes"},
		outage.GapPods:         {topic: "the pods"},
		outage.GapPlacement:    {topic: "the placement of some nodes"},
		outage.GapControlPlane: {topic: "whether the control plane survives"},
		outage.GapGameServers:  {topic: "whether game servers have players"},
		outage.GapDatastore:    {topic: "where the control plane's datastore runs"},
		outage.GapServer:       {topic: "who has the address of a storage server"},
		outage.GapVolumeDriver: {topic: "where the driver of some volumes keeps their data"},
		outage.GapOperator:     {topic: "whether an operator runs that must change its budget"},
		outage.GapDrain:        {topic: "whether the drain ends without an outage"},
		string(pods.GapBudgets): {
			"disruption budgets", say("The status of one is out of date or has failed. To see which: `kubectl describe pdb -A`"),
		},
		string(pods.GapVolumes):    {"what serves the volumes of some pods, and where they can be used", say("A claim is not bound yet, or its volume is missing. To see which: `kubectl get pvc -A`")},
		string(pods.GapNamespaces): {"the labels of namespaces, which the affinity of some pods goes by", byHand},
		string(pods.GapScheduling): {"the scheduling of pods that have a scheduler, a resource claim or a volume which is not modelled", byHand},
		string(pods.GapRoom):       {"whether every pod would find room", say("That depends on the order in which they are placed. Free some room on the other nodes.")},
		string(pods.GapNodeName):   {"whether the templates of some pods name their node", say("Save the dump with `--show-managed-fields`.")},
	}
	if w, ok := topics[what]; ok {
		return w
	}
	return gapWords{topic: strings.ReplaceAll(what, "_", " ")}
}

// NotCheckedSentence says what the words of some gaps stand for. It is empty without any.
func NotCheckedSentence(gaps []string) string {
	if len(gaps) == 0 {
		return ""
	}
	topics := make([]string, len(gaps))
	for i, what := range gaps {
		topics[i] = gapWording(what).topic
	}
	return "Not checked: " + strings.Join(topics, "; ") + "."
}

func waitForSources() prose.Text {
	return say("Ask again once it has loaded. On the command line, give a longer `--timeout`.")
}

func unchecked(r *run, c outage.Unchecked) (message, fix prose.Text) {
	message = prose.Plain(NotCheckedSentence([]string{c.What}))
	if c.What == guests.GuestConfig {
		message = say("%s The keys are %s.", message, words.Join(r.uncheckedKeys(), "and"))
	}
	return message, gapWording(c.What).fix
}

func (r *run) uncheckedKeys() []string {
	var keys []string
	for _, p := range r.outcome.Proxmox {
		for _, result := range p.Guests.Results {
			if result.Moves() {
				keys = append(keys, result.Guest.Config.UncheckedKeys...)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func partUnread(_ *run, c outage.PartUnread) (message, fix prose.Text) {
	source := sourceTitle(c.Source)
	notChecked := NotCheckedSentence([]string{c.What})
	switch c.State {
	case outage.PartDown:
		if c.Host != "" {
			source = say("Host %s", prose.Name(c.Host, Subject{PVECluster: c.Source.PVECluster, PVEHost: c.Host}))
		}
		return say("%s cannot give its %s: %s", source, c.Part, words.FullStop(c.Failure.Cause)), prose.Plain(words.Sentence(c.Failure.Fix))
	case outage.PartPending:
		return say("%s has not given its %s yet.", source, c.Part), waitForSources()
	case outage.PartDenied:
		return say("%s %s does not let the exporter read its %s.", notChecked, source, c.Part), prose.Plain(words.Sentence(c.Failure.Fix))
	case outage.PartOff:
		return say("%s The %s collector is off.", notChecked, c.Collector), turnOn(c.Collector)
	case outage.PartIncomplete:
		return say("%s has a line or an object among its %s that could not be parsed, so this answer lacks it.", source, c.Part),
			say(`The log names it, under "Skipped bad input". Mend it.`)
	}
	if c.Source.PVECluster != "" {
		return say("%s %s does not show its %s.", notChecked, source, c.Part), gapWording(c.What).fix
	}
	return say("%s %s has no %s, and a dump without any cannot show that the cluster has none.", notChecked, source, c.Part),
		say("Save the dump with the command in docs/kubernetes.md, which keeps empty lists too.")
}

func turnOn(collector string) prose.Text { return say("Leave out `%s`.", "--no-collector."+collector) }

func sourceTitle(source Subject) prose.Text {
	if source.PVECluster != "" {
		return say("Proxmox source %s", prose.Name(source.PVECluster, source))
	}
	if source.PBSServer != "" {
		return say("Backup server %s", prose.Name(source.PBSServer, source))
	}
	return say("Kubernetes source %s", prose.Name(source.KubeCluster, source))
}
