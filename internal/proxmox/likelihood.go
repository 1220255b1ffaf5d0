package proxmox

// Likelihood is how likely a guest is to be a Kubernetes node. It is the one hint
// that flows back to a reader, which looks up the likelier guests first.
type Likelihood uint8

// The likelihoods, from the lowest. The middle two are about nodes that are not placed yet.
const (
	NoNode      Likelihood = iota
	MayHoldNode            // its size does not rule that out
	SizeOfNode             // and it is not stopped
	NamedByNode            // by its name or VMID
)
