package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
)

// sale is what an order's rows say beyond its tenders. Its fields are the carry's format.
type sale struct {
	Refunded    int64 `json:"refunded,omitempty"`
	HasRefunded bool  `json:"has_refunded,omitempty"` // Refunded stands in for a refunds table
	TopUp       bool  `json:"top_up,omitempty"`
}

// foldOrder turns the order's gathered rows into its tenders, the wallet's last.
func (w *worker) foldOrder() {
	rows := w.rows.exported
	if len(rows) == 0 {
		return
	}
	facts := w.shareCells(rows)
	if facts.currency != defaultCurrency {
		w.rescale(rows, &facts)
	}
	amount := tallyOf(rows, amountFigure)
	if facts.mixed {
		w.tenderForEachAccount(rows, &facts)
	} else {
		w.addTenders(rows, &facts, facts.account, &amount)
	}
	w.rows.sale = sale{TopUp: rows[0].marks&markTopUp != 0}
	e := w.exports[rows[0].source]
	if e.Prepaid != HolderNone || rows[0].prepaid != 0 {
		w.takePrepaid(rows, &facts)
	}
	if amount.rows > 1 && facts.status == OrderPaid {
		w.leaveOutUnpaid(rows, &amount, e)
	}
	if !w.options.Books.Refunds {
		w.readRefunded(rows, &facts, e)
	}

	switch main := &w.rows.orders[0]; {
	case facts.status == 0:
		w.refuse(&rows[0], "status", "", "is empty on every row of the order; export its status")
	case !isPaid(facts.status):
	case amount.rows == 0:
		w.refuse(&rows[0], "amount", "", "is empty, though the order is "+facts.status.String())
	case main.Amount == 0 && main.Account == "": // a free order is due at no channel
		main.Time, main.Day = 0, 0
	case main.Amount != 0 && facts.paidAt == 0:
		w.refuse(&rows[0], "paid_at", "", "is empty, though the order is "+facts.status.String())
	case main.Account == "" && e.Columns != nil:
		w.refuse(&rows[0], "channel", "", "is empty, though the order is "+facts.status.String()+"; fill it in, or give channel under "+e.section()+" in a --mapping file")
	}
}

// rescale puts the figures of the rows that name no currency, which are in hundredths, into the order's.
func (w *worker) rescale(rows []orderRow, facts *orderFacts) {
	if facts.currency == "" {
		if e := w.exports[rows[0].source]; isPaid(facts.status) && rows[0].amount != 0 && slices.ContainsFunc(e.Columns, func(c ColumnRead) bool { return c.Field == "currency" }) {
			w.refuse(&rows[0], "currency", "", "is empty, though the order is paid; fill it in, or give currency under "+e.section()+" in a --mapping file")
		}
		facts.currency = defaultCurrency
		return
	}
	for i := range rows {
		if row := &rows[i]; w.currencies.values[row.currency] == "" {
			row.packedMoney = new(*row.packedMoney) // the spool's own may be read again
			for _, value := range []*int64{&row.amount, &row.prepaid, &row.refunded} {
				w.fromHundredths(value, facts.currency, w.sourceOf(row))
			}
		}
	}
}

func (w *worker) fromHundredths(amount *int64, currency string, from Source) {
	if places, known := money.Digits(currency); known {
		var err error
		text := money.Format(*amount, defaultCurrency)
		if *amount, err = money.Parse(text, places); err != nil {
			w.errs.add(&InputError{from, "amount", text, fmt.Sprintf("%v; its order is in %s", err, currency)})
		}
	}
}

// addTenders adds what the rows of one account come to: one tender or, if each row has its own amount, one for each transaction or day.
func (w *worker) addTenders(rows []orderRow, facts *orderFacts, a *account, amount *tally) {
	total, summed := w.totalOf(amount, amountFigure)
	first := len(w.rows.orders)
	w.addTender(cmp.Or(amount.first, &rows[0]), facts, a).Amount = total
	for i := range rows {
		row := &rows[i]
		at := slices.IndexFunc(w.rows.orders[first:], func(t entry) bool { return t.TransactionID == row.transaction || t.TransactionID == "" })
		switch {
		case row.transaction == "" && summed && row.time != 0 && row.time != w.rows.orders[first].Time:
			day := a.clock.dayOf(row.time)
			if at = slices.IndexFunc(w.rows.orders[first:], func(t entry) bool { return t.Day == day }); at < 0 {
				at = len(w.rows.orders) - first
				w.addTender(row, facts, a)
			}
		case at >= 0:
			w.rows.orders[first+at].TransactionID = row.transaction
		case row.transaction != "" && summed:
			at = len(w.rows.orders) - first
			w.addTender(row, facts, a)
		}
		if at > 0 {
			w.rows.orders[first].Amount -= row.amount
			w.rows.orders[first+at].Amount += row.amount
		}
	}
	if added := w.rows.orders[first:]; len(added) > 1 {
		slices.SortStableFunc(added, func(a, b entry) int { return cmp.Compare(a.Day, b.Day) })
	}
}

func (w *worker) addTender(row *orderRow, facts *orderFacts, a *account) *entry {
	t := grow(&w.rows.orders)
	t.table, t.Code, t.Currency, t.TransactionID = tableOrders, uint8(facts.status), facts.currency, row.transaction
	t.account, t.Account, t.Source, t.source = a, a.name, w.sourceOf(row), row.source
	if t.Time = cmp.Or(row.time, facts.paidAt); t.Time != 0 {
		t.Day = a.clock.dayOf(t.Time)
	}
	return t
}

// tenderForEachAccount reads an order whose rows name several accounts.
func (w *worker) tenderForEachAccount(rows []orderRow, facts *orderFacts) {
	byAccount := map[*account][]orderRow{}
	var accounts []*account
	for i := range rows {
		a := w.accountOf(&rows[i])
		if a.name == "" {
			a = facts.account
		}
		if byAccount[a] == nil {
			accounts = append(accounts, a)
		}
		byAccount[a] = append(byAccount[a], rows[i])
	}
	if isPaid(facts.status) { // a way of paying that the buyer gave up is no tender
		accounts = slices.DeleteFunc(accounts, func(a *account) bool {
			own := w.shareCells(byAccount[a]).status
			return own != 0 && !isPaid(own)
		})
	}
	slices.SortFunc(accounts, func(a, b *account) int {
		return cmp.Or(cmp.Compare(bit(a.channel == ChannelWallet), bit(b.channel == ChannelWallet)), strings.Compare(a.name, b.name))
	})
	if len(accounts) == 0 { // its status is on one account's row, and its time on another's
		accounts = append(accounts, facts.account)
	}
	e, whole := w.exports[rows[0].source], tallyOf(rows, amountFigure)
	shares := whole.differs || whole.rows > 1 && (e.tenderRows || e.holders[amountFigure] == HolderRow)
	if !shares && len(accounts) > 1 {
		// One amount for the whole order can be shared out only by its prepaid figure.
		if prepaid := tallyOf(rows, prepaidFigure); isPaid(facts.status) && (prepaid.sum == 0 || accounts[1].channel != ChannelWallet) {
			w.refuse(&byAccount[accounts[1]][0], "channel", accounts[1].name, fmt.Sprintf("is a second way of paying order %s, which has one amount for both; "+
				"export what was paid each way, and list \"amount\" in per_line under %s in a --mapping file", w.story.id, e.section()))
		}
		w.addTenders(byAccount[accounts[0]], facts, accounts[0], &whole)
		return
	}
	for _, a := range accounts {
		amount := tallyOf(byAccount[a], amountFigure)
		w.addTenders(byAccount[a], facts, a, &amount)
	}
}

// takePrepaid moves the part that came from stored value to a tender of its own, unless the rows have one.
func (w *worker) takePrepaid(rows []orderRow, facts *orderFacts) {
	t := tallyOf(rows, prepaidFigure)
	prepaid, _ := w.totalOf(&t, prepaidFigure)
	switch main := &w.rows.orders[0]; {
	case prepaid == 0 || w.rows.orders[len(w.rows.orders)-1].account.channel == ChannelWallet:
	case prepaid > main.Amount && isPaid(facts.status):
		w.refuse(t.first, "prepaid", money.Format(prepaid, facts.currency), "is more than the order's amount, of which it should be a part. "+
			`If the amount is what was left to pay, name the column of the whole as amount under [orders.columns] in a --mapping file, or write prepaid = "" there`)
	case prepaid == main.Amount:
		main.account, main.Account, main.TransactionID = w.accountNamed(ChannelWallet), ChannelWallet, ""
	case prepaid < main.Amount:
		main.Amount -= prepaid
		wallet := w.addTender(t.first, facts, w.walletAccount())
		wallet.Amount, wallet.TransactionID = prepaid, ""
	}
}

// walletAccount gives the one that the order's lines show, since a ledger's account may have any name.
func (w *worker) walletAccount() *account {
	for _, line := range w.rows.allLines() {
		if line.account.channel == ChannelWallet {
			return line.account
		}
	}
	return w.accountNamed(ChannelWallet)
}

// leaveOutUnpaid takes the sub-orders that were never paid off the amount, if the order's lines are for just the rest.
func (w *worker) leaveOutUnpaid(rows []orderRow, amount *tally, e *export) {
	var unpaid int64
	for i := range rows {
		status := rows[i].status()
		// With nothing else to show refunds, a closed row stands for one.
		closed := status == OrderClosed && (w.options.Books.Refunds || e.Refunded != HolderNone)
		if rows[i].time == 0 && (status == OrderInit || status == OrderCancelled || closed) {
			unpaid += rows[i].amount
		}
	}
	if unpaid == 0 || w.rows.amount() != amount.sum {
		return
	}
	var paid int64
	for _, line := range w.rows.allLines() {
		if line.isPayment() {
			paid += line.Amount
		}
	}
	if main := &w.rows.orders[0]; paid > 0 && paid == main.Amount-unpaid {
		main.Amount = paid
	}
}

// readRefunded finds what the order's own rows say was refunded.
func (w *worker) readRefunded(rows []orderRow, facts *orderFacts, e *export) {
	s := &w.rows.sale
	if s.HasRefunded = w.refundsInColumn || e.Refunded != HolderNone; e.Refunded != HolderNone {
		t := tallyOf(rows, refundedFigure)
		s.Refunded, _ = w.totalOf(&t, refundedFigure)
	}
	if s.Refunded != 0 || !isPaid(facts.status) {
		return
	}
	whole, closed, anyClosed := w.rows.amount(), int64(0), false
	for i := range rows {
		if status := rows[i].status(); status == OrderClosed || status == OrderRefunded {
			anyClosed, closed = anyClosed || status == OrderClosed, closed+rows[i].amount
		}
	}
	switch amount := tallyOf(rows, amountFigure); {
	case facts.status == OrderRefunded && (anyClosed || s.HasRefunded):
		s.Refunded, s.HasRefunded = whole, true
	case anyClosed && e.Refunded == HolderNone && amount.rows == len(rows) && amount.sum == whole: // some of its goods, each with its own amount
		s.Refunded, s.HasRefunded = closed, true
	}
}
