package pods

// affordable returns the most of some positive costs that a sum can pay for. It
// reorders them, and like quickselect takes linear time, where sorting would not.
func affordable[T int | float64](costs []T, sum T) (paid int) {
	for len(costs) > 0 {
		pivot := costs[len(costs)/2]
		lower, equal, higher := partition(costs, pivot)
		var total T
		for _, cost := range lower {
			total += cost
		}
		if total > sum {
			costs = lower
			continue
		}
		sum, paid = sum-total, paid+len(lower)
		if some := int(min(sum/pivot, T(equal))); some < equal {
			return paid + some
		}
		sum, paid, costs = sum-T(equal)*pivot, paid+equal, higher
	}
	return paid
}

func partition[T int | float64](values []T, pivot T) (lower []T, equal int, higher []T) {
	low, high := 0, len(values)
	for i := 0; i < high; {
		switch value := values[i]; {
		case value < pivot:
			values[i], values[low] = values[low], value
			low++
			i++
		case value > pivot:
			high--
			values[i], values[high] = values[high], value
		default:
			i++
		}
	}
	return values[:low], high - low, values[high:]
}
