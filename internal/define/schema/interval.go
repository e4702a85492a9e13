package schema

// bound is one end of an interval. The zero value is no bound.
type bound struct {
	set       bool
	value     float64
	exclusive bool
}

// interval is a range of numbers, lengths or counts.
type interval struct{ min, max bound }

func (i interval) unbounded() bool { return i == interval{} }

func (i interval) holds(v float64) bool {
	point := bound{set: true, value: v}
	return !i.min.tighter(point, 1) && !i.max.tighter(point, -1)
}

// tighter reports whether b excludes more than other. The sign is 1 for lower bounds and -1 for upper.
func (b bound) tighter(other bound, sign float64) bool {
	if !b.set || !other.set {
		return b.set
	}
	return sign*b.value > sign*other.value || b.value == other.value && b.exclusive && !other.exclusive
}

func (i interval) intersect(other interval) interval {
	if other.min.tighter(i.min, 1) {
		i.min = other.min
	}
	if other.max.tighter(i.max, -1) {
		i.max = other.max
	}
	return i
}

// hull returns the smallest interval that holds both.
func (i interval) hull(other interval) interval {
	if i.min.tighter(other.min, 1) {
		i.min = other.min
	}
	if i.max.tighter(other.max, -1) {
		i.max = other.max
	}
	return i
}
