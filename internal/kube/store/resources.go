package store

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

// newResources rounds each quantity up, as the scheduler does.
func newResources(list corev1.ResourceList) kube.Resources {
	if len(list) == 0 {
		return nil
	}
	amounts := make(kube.Resources, 0, len(list))
	for name, quantity := range list {
		amounts = append(amounts, newAmount(string(name), quantity))
	}
	slices.SortFunc(amounts, func(a, b kube.Amount) int { return cmp.Compare(a.Name, b.Name) })
	return amounts
}

func newAmount(name string, q resource.Quantity) kube.Amount {
	const exact = 1 << 52 // below this, not even MilliValue overflows
	value := q.AsApproximateFloat64()
	switch {
	case name == kube.CPU && value < exact:
		value = float64(q.MilliValue())
	case name == kube.CPU:
		value *= 1000
	case value < exact:
		value = float64(q.Value())
	}
	return kube.Amount{Name: label.Shared(name), Value: value}
}

// cores keeps the nanocores that usage has.
func cores(q resource.Quantity) float64 {
	const exact = 1 << 32 // below this, nanocores fit in an int64
	if value := q.AsApproximateFloat64(); value >= exact {
		return value
	}
	return float64(q.ScaledValue(resource.Nano)) / 1e9
}
