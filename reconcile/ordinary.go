package reconcile

// Nearly every order is one row, paid by one line that agrees with it in everything. The rules would find nothing in such an order,
// and setting up its story for them is a quarter of a run's time. A property test holds this shortcut to the rules' own result.

// countIfOrdinary adds such an order to the totals, and reports whether it was one.
func (w *worker) countIfOrdinary(key string) bool {
	rows := &w.rows
	if len(rows.exported) != 1 || len(rows.lines) != 1 || len(rows.refunds) != 0 || rows.carried != nil || !w.mayShortcut() {
		return false
	}
	row, line := &rows.exported[0], &rows.lines[0]
	a, t := line.account, w.on(line.Day)
	agrees := row.status() == OrderPaid && line.lineKind() == LinePayment && row.marks&(markTopUp|markBlank(FigureAmount)) == 0 &&
		row.amount == line.Amount && row.prepaid == 0 && row.refunded == 0 && row.currency == line.currency && line.Currency != "" &&
		w.accountOf(row) == a && (row.transaction == line.TransactionID || row.transaction == "") &&
		row.time != 0 && a.clock.dayOf(row.time) == line.Day
	if !agrees || !t.covered(a, true) || a.channel == ChannelWallet || w.story.id == "" || w.isWanted(key, rows) {
		return false
	}
	if _, right := w.expectedFee(line); !right {
		return false
	}
	units := len(rows.units)
	w.foldUnits()
	for i := range rows.holdings {
		if w.stockChecked() && stockFault(OrderPaid, rows.holdings[i].quantities()) != "" {
			rows.units = rows.units[:units]
			return false
		}
	}
	for i := range rows.holdings {
		*w.lane.stock.add(rows.holdings[i].sku) = rows.holdings[i].flowSums
	}
	b := w.bridge(a, line.Currency, LegPayments)
	b.Books.add(Total{1, row.amount})
	b.Statement.add(Total{1, line.Amount})
	w.counts.Orders++
	w.counts.MatchedPayments++
	return true
}

// mayShortcut reports whether the run treats every matching order alike, and wants no record of each.
func (r *run) mayShortcut() bool {
	return !r.scoped && len(r.pairing.hand.homes) == 0 && !r.options.byRulesAlone && r.options.Matched == nil
}
