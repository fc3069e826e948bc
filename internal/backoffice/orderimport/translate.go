package orderimport

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/reconcile"
)

// NoUser is the user of an order whose export names none.
const NoUser = "imported"

// translate gives an order as the state machine takes it, and the row to blame if it is refused.
func (in *importer) translate(booked reconcile.BookedOrder) (order fsm.ImportedOrder, row reconcile.Source, err error) {
	first := booked.Tenders[0]
	order.Author, order.NewOrder = in.Author, fsm.NewOrder{
		ID: booked.OrderID, UserID: cmp.Or(in.buyers[booked.OrderID], NoUser), Currency: first.Currency, ExpiresIn: in.ExpiresIn,
	}
	if order.UserID == NoUser {
		in.receipt.NoUser++
	}
	for _, tender := range booked.Tenders {
		order.Amount += tender.Amount
	}
	for _, item := range booked.Goods {
		order.Items = append(order.Items, fsm.Item{SKU: item.SKU, Quantity: item.Quantity})
	}
	switch {
	case booked.Status == reconcile.OrderInit:
		err = in.addAttempts(&order, booked.Tenders)
	case order.Amount == 0:
		order.Free = true
	default:
		err = in.addPayments(&order, booked.Tenders)
	}
	if err != nil {
		return order, first.Source, err
	}
	row, err = addRefunds(&order, booked)
	return order, row, err
}

// addAttempts has the service ask about an open order wherever its buyer may have been given a code.
func (in *importer) addAttempts(order *fsm.ImportedOrder, tenders []reconcile.Tender) error {
	if len(tenders) > 1 {
		return errors.New("is open and partly paid; let it be paid or cancelled in the old system first")
	}
	named := in.accountsNamed(tenders[0].Account)
	if len(named) == 0 {
		named = slices.Sorted(maps.Keys(in.Accounts))
	}
	order.StartedOn = slices.DeleteFunc(named, func(name string) bool { return in.Accounts[name] == reconcile.ChannelWallet })
	return nil
}

func (in *importer) addPayments(order *fsm.ImportedOrder, tenders []reconcile.Tender) error {
	for _, tender := range tenders {
		payment := fsm.Capture{TransactionID: tender.TransactionID, Amount: tender.Amount, PaidAt: tender.At}
		switch named := in.accountsNamed(tender.Account); {
		case tender.Account == fsm.Offline:
			payment.Channel, payment.Account, payment.TransactionID = fsm.Offline, fsm.Offline, cmp.Or(tender.TransactionID, order.ID)
		case len(named) == 0:
			return fmt.Errorf("was paid on %q, which the service has no account for; add one to the configuration, "+
				"or map the word to an account or to bank under [orders.channels] in a --mapping file", tender.Account)
		case len(named) > 1:
			return fmt.Errorf("could have been paid on %s; give the export an account column that says which", strings.Join(named, " or "))
		default:
			payment.Channel, payment.Account = in.Accounts[named[0]], named[0]
		}
		if payment.Channel == reconcile.ChannelWallet && order.UserID == NoUser {
			return errors.New("was paid from stored value, so a refund needs its user; name the column of users' ids with --user-column")
		}
		order.Payments = append(order.Payments, payment)
	}
	return nil
}

// accountsNamed gives the account of that name, or else those at that channel.
func (in *importer) accountsNamed(word string) (names []string) {
	if in.Accounts[word] != "" {
		return []string{word}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Accounts)) {
		if in.Accounts[name] == word {
			names = append(names, name)
		}
	}
	return names
}

// addRefunds makes sure that an order which reads as refunded can never be refunded again.
func addRefunds(order *fsm.ImportedOrder, booked reconcile.BookedOrder) (reconcile.Source, error) {
	first, last := booked.Tenders[0], booked.Tenders[len(booked.Tenders)-1]
	var sum int64
	for _, refund := range booked.Refunds {
		switch refund.Status {
		case reconcile.RefundPending:
			return refund.Source, fmt.Errorf("its refund %s has not finished; let it end in the old system, and export again", refund.RefundID)
		case reconcile.RefundSucceeded, reconcile.RefundRepaid:
			sum += refund.Amount
			order.Refunds = append(order.Refunds, fsm.ImportedRefund{
				ID: refund.RefundID, Amount: refund.Amount, At: cmp.Or(refund.At, first.At), ToWallet: last != first && refund.Account == last.Account,
			})
		}
	}
	whole := booked.Refunded
	if whole == 0 && booked.Status == reconcile.OrderRefunded {
		whole = order.Amount
	}
	if whole > sum {
		order.Refunds = append(order.Refunds, fsm.ImportedRefund{Amount: whole, At: first.At})
	}
	return first.Source, nil
}
