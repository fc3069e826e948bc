package reconcile

import (
	"context"
	"errors"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// instalment is a credit that names one order by a short id, and whose amount alone does not agree with it.
type instalment struct {
	order  listing
	credit *bankLine
	held   int // its place among the lines in memory, from 1
}

func byOrderNamed(k disklist.Key, i *instalment) disklist.Key { return k.Text(i.order.orderID) }

// asInstalment gives nil for any other line.
func (r *run) asInstalment(credit *bankLine) *instalment {
	if credit.isFree() && credit.named == nil && credit.undoneOn == 0 {
		if named := r.pairing.directory.ordersNamed(credit); len(named) == 1 {
			return &instalment{order: named[0], credit: credit}
		}
	}
	return nil
}

// joinInstalments gives an order to the credits that agree with it together. It passes on those that are not in memory.
func (r *run) joinInstalments(ctx context.Context, all *disklist.List[instalment], pass func(*bankLine)) error {
	for at, credit := range r.bankLines {
		if part := r.asInstalment(credit); part != nil {
			part.held = at + 1
			all.Add(part)
		}
	}
	ahead := all.Start()
	var order listing
	var left int64
	err := drain(ctx, all, func(part *instalment) {
		if part.order != order {
			order, left = part.order, part.order.due
		}
		for ; ahead.Item != nil && ahead.Item.order == order; ahead.Next() {
			if amount, currency := ahead.Item.credit.sentIn(order.currency); currency == order.currency {
				left -= amount
			}
		}
		if part.held > 0 {
			part.credit = r.bankLines[part.held-1]
		}
		if left == 0 && order.due > 0 {
			part.credit.named, part.credit.sure = []listing{order}, true
		}
		if part.held == 0 {
			pass(part.credit)
		}
	})
	return errors.Join(err, ahead.Err())
}
