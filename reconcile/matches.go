package reconcile

// Match is a payment or refund in the books, and a statement's line that agrees with it. One that was paid in parts has a Match for each.
type Match struct {
	Day       Day // on which they were compared
	Leg       Leg
	OrderID   string
	RefundID  string
	Books     Evidence
	Statement Evidence
}

func (j *judge) noteMatch(booked *entry, lines []*entry) {
	for _, line := range lines {
		m := Match{Day: j.day, Leg: line.leg(), OrderID: j.id, RefundID: line.RefundID, Books: *j.evidence(booked), Statement: *j.evidence(line)}
		cloneAll(&m.OrderID, &m.RefundID)
		j.options.Matched(m)
	}
}
