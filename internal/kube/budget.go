package kube

// Budget is a PodDisruptionBudget, with the status that the Eviction API goes by.
type Budget struct {
	Key
	Selector        *Selector
	EvictsUnhealthy bool // unhealthyPodEvictionPolicy is AlwaysAllow
	// Operator is set if one changes the budget during a drain. The numbers below then do not tell whether the drain ends.
	Operator Operator

	Stale                            bool // its status is not yet that of its spec
	Failed                           bool // the controller cannot count its pods, as with a percentage of a Job's, so it allows nothing
	Healthy, DesiredHealthy, Allowed int
}
