package placement

// Method is how a node was tied to its guest.
type Method string

// The methods, from the strongest.
const (
	ByOverride   Method = "override"
	ByUUID       Method = "uuid"
	ByProviderID Method = "provider_id"
	ByName       Method = "name"
)

// Reason is why a node is tied to no guest.
type Reason string

// The reasons.
const (
	NotFound        Reason = "not_found"
	Ambiguous       Reason = "ambiguous"
	UUIDMismatch    Reason = "uuid_mismatch"
	Pending         Reason = "pending"          // a config that could decide it has not been looked up yet
	HostUnreachable Reason = "host_unreachable" // what could decide it is on a host or in a cluster that is down
)

// Explained puts the reason into words.
func (r Reason) Explained() string {
	switch r {
	case NotFound:
		return "no guest matches, which is normal for bare metal"
	case Ambiguous:
		return "several guests match, or another node claims the same one"
	case UUIDMismatch:
		return "the guest with its VMID or name has another UUID"
	case Pending:
		return "the guest configs are still being looked up"
	case HostUnreachable:
		return "a host or source that could tell is down"
	}
	return string(r)
}
