package reconcile

// Carry is what one day leaves for the next.
type Carry struct {
	Day Day
}
