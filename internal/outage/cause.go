package outage

import "github.com/pvestack/pvestack_exporter/internal/stack"

// Cause is one thing that bears on the answer. Each kind of cause is a type, declared beside the
// assessor that finds it, and embeds one of harm, cost, gap and note for its weight.
type Cause interface {
	Key() Key
	Weight() Weight
}

// Key names a cause. It is the same in any snapshot and in any process, so a cause can be accepted by it.
type Key struct {
	Kind Kind
	stack.Subject
}

// Kind is the name under which users know some causes. It is the ID of the check that words them.
type Kind string

// The kinds of gap. Every other kind stands beside its causes.
const (
	SourceDown  Kind = "source_down"  // a part is down, or has not loaded
	LossUnknown Kind = "loss_unknown" // what was read does not tell
	NotChecked  Kind = "not_checked"  // something is not read, or not understood
)

// Weight is how a cause bears on the answer.
type Weight uint8

// The weights. The first three are in order.
const (
	Note Weight = iota // good to know
	Cost               // something stops for a while, which may be bearable
	Harm               // makes the answer no
	Gap                // something was not read or is not understood; see Outcome.Hides
)

type (
	note struct{}
	cost struct{}
	harm struct{}
	gap  struct{}
)

func (note) Weight() Weight { return Note }
func (cost) Weight() Weight { return Cost }
func (harm) Weight() Weight { return Harm }
func (gap) Weight() Weight  { return Gap }

// gapKey returns the key of a gap, which always has the label what.
func gapKey(kind Kind, subject stack.Subject, what string) Key {
	subject.What = what
	return Key{kind, subject}
}
