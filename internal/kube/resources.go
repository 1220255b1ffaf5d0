package kube

import (
	"slices"
	"strings"
)

// The resources that every node has.
const (
	CPU    = "cpu"
	Memory = "memory"
	Pods   = "pods"
)

// Amount is how much of one resource.
type Amount struct {
	Name string // as Kubernetes spells it
	// Value is in millicores for CPU, else in whole units. Sums of whole numbers
	// are exact in a float64, and one absurd request cannot overflow them.
	Value float64
}

// Base returns the amount in cores, bytes or a plain number.
func (a Amount) Base() float64 {
	if a.Name == CPU {
		return a.Value / 1000
	}
	return a.Value
}

// Unit returns core, byte or integer.
func Unit(resource string) string {
	switch {
	case resource == CPU:
		return "core"
	case resource == Memory, resource == "storage", resource == "ephemeral-storage", strings.HasPrefix(resource, "hugepages-"):
		return "byte"
	}
	return "integer"
}

// Resources are amounts sorted by name.
type Resources []Amount

// ZeroResources returns 0 of CPU and of memory, which every sum should show.
func ZeroResources() Resources { return Resources{{Name: CPU}, {Name: Memory}} }

func compareAmounts(a, b Amount) int { return strings.Compare(a.Name, b.Name) }

// Get returns the named amount, which is 0 if it is not there.
func (r Resources) Get(name string) Amount {
	if i, ok := slices.BinarySearchFunc(r, Amount{Name: name}, compareAmounts); ok {
		return r[i]
	}
	return Amount{Name: name}
}

// next is Get without a search, for a caller that asks for every name in order. It moves r past the amount.
func (r *Resources) next(name string) Amount {
	if len(*r) == 0 || (*r)[0].Name != name {
		return Amount{Name: name}
	}
	first := (*r)[0]
	*r = (*r)[1:]
	return first
}

// Add returns r plus other. Like append, it may change r.
func (r Resources) Add(other Resources) Resources {
	for i, a := range other {
		// Most lists name the same resources, which spares the search.
		if i < len(r) && r[i].Name == a.Name {
			r[i].Value += a.Value
		} else {
			r = r.Plus(a)
		}
	}
	return r
}

// Plus returns r plus one amount. Like append, it may change r.
func (r Resources) Plus(a Amount) Resources {
	i, ok := slices.BinarySearchFunc(r, a, compareAmounts)
	if !ok {
		return slices.Insert(r, i, a)
	}
	r[i].Value += a.Value
	return r
}
