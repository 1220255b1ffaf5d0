package stack

import (
	"iter"
	"strconv"
)

// Subject names a thing in the stack by its labels. A label that does not apply is empty.
type Subject struct {
	PVECluster   string `json:"pve_cluster,omitempty"`
	PVEHost      string `json:"pve_host,omitempty"`
	VMID         int    `json:"vmid,omitempty"`
	Storage      string `json:"storage,omitempty"`
	KubeCluster  string `json:"kube_cluster,omitempty"`
	Node         string `json:"node,omitempty"`
	Namespace    string `json:"namespace,omitempty"`
	WorkloadKind string `json:"workload_kind,omitempty"`
	Workload     string `json:"workload,omitempty"`
	Pod          string `json:"pod,omitempty"`
	Budget       string `json:"budget,omitempty"`
	Claim        string `json:"claim,omitempty"`
	Address      string `json:"address,omitempty"`
	Driver       string `json:"driver,omitempty"`
	PBSServer    string `json:"pbs_server,omitempty"`
	Datastore    string `json:"datastore,omitempty"`
	JobID        string `json:"job_id,omitempty"`
	What         string `json:"what,omitempty"`
}

// label is one field of a Subject. The VMID, which is a number, has no text.
type label struct {
	name string
	text *string
}

func (s *Subject) labels() [18]label {
	return [...]label{
		{"pve_cluster", &s.PVECluster},
		{"pve_host", &s.PVEHost},
		{"vmid", nil},
		{"storage", &s.Storage},
		{"kube_cluster", &s.KubeCluster},
		{"node", &s.Node},
		{"namespace", &s.Namespace},
		{"workload_kind", &s.WorkloadKind},
		{"workload", &s.Workload},
		{"pod", &s.Pod},
		{"budget", &s.Budget},
		{"claim", &s.Claim},
		{"address", &s.Address},
		{"driver", &s.Driver},
		{"pbs_server", &s.PBSServer},
		{"datastore", &s.Datastore},
		{"job_id", &s.JobID},
		{"what", &s.What},
	}
}

// Labels yields the name and the value of every label, the empty ones too.
func (s Subject) Labels() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, l := range s.labels() {
			value := ""
			if l.text != nil {
				value = *l.text
			} else if s.VMID != 0 {
				value = strconv.Itoa(s.VMID)
			}
			if !yield(l.name, value) {
				return
			}
		}
	}
}

// SetLabel gives a value to a label that has none. It reports false if there is no such label, or the value does not suit it.
func (s *Subject) SetLabel(name, value string) bool {
	if name == "vmid" && s.VMID == 0 {
		s.VMID, _ = strconv.Atoi(value)
		return s.VMID > 0
	}
	for _, l := range s.labels() {
		if l.name == name && l.text != nil && *l.text == "" {
			*l.text = value
			return value != ""
		}
	}
	return false
}

// Covers reports whether other has every label that s has, with the same value.
func (s Subject) Covers(other Subject) bool {
	others := other.labels()
	for i, l := range s.labels() {
		if l.text != nil && *l.text != "" && *l.text != *others[i].text {
			return false
		}
	}
	return s.VMID == 0 || s.VMID == other.VMID
}
