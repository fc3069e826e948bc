package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

type tradeKey struct {
	account  *account
	currency string
	day      Day
}

// tradeSums is what a trade statement says that it did to the balance.
type tradeSums struct{ payments, refunds, fees int64 }

func (s tradeSums) net() int64 { return s.payments - s.refunds - s.fees }

func (s tradeSums) plus(other tradeSums) tradeSums {
	return tradeSums{s.payments + other.payments, s.refunds + other.refunds, s.fees + other.fees}
}

// transactionKey brings a trade and its movements together. A fund-flow row does not always name its order.
func transactionKey(transactionID, orderID string) string {
	if transactionID == "" {
		return noOrder + orderID
	}
	return transactionID
}

// noteTrades adds the order's lines to their days' sums and, where there is a fund flow, sends them to meet it.
func (w *worker) noteTrades() {
	lines := w.rows.lines
	for i := range lines {
		line := &lines[i]
		if line.lineKind() == LineFailedRefund || i > 0 && line.repeats(&lines[i-1]) {
			continue
		}
		sums := tradeSums{refunds: line.feeBase, fees: line.fee}
		l := &w.ledgers[line.account.number]
		if line.lineKind() == LinePayment {
			sums = tradeSums{payments: line.feeBase, fees: line.fee}
			l.noteRate(line)
		}
		if at := (tradeKey{line.account, line.Currency, line.Day}); at != l.lastKey {
			if l.trades == nil {
				l.trades = map[tradeKey]*tradeSums{}
			}
			if l.trades[at] == nil {
				l.trades[at] = &tradeSums{}
			}
			l.lastKey, l.lastSums = at, l.trades[at]
		}
		*l.lastSums = l.lastSums.plus(sums)

		if w.on(line.Day).comparesFunds(line.account) {
			row := pack[packedLine](w.lane.to[byTransaction], transactionKey(line.TransactionID, w.story.id), w.story.id, "")
			row.packedHead = newHead(tableLines, line.Code, w.story.id, line.Source.Row)
			row.amount, row.time, row.fee = sums.net(), line.Time, line.fee
			row.source, row.currency = line.source, line.currency
		}
	}
}

// comparesFunds reports whether the account has a trade statement and a fund flow, and they are two things.
func (t *today) comparesFunds(a *account) bool {
	return t.has(a, CoversFunds|CoversTrades) && a.traits.Settles != SettlesInOneFile
}

// openTrade is a transaction whose lines and movements have not yet come to the same sum.
type openTrade struct {
	Key        string    `json:"key"`
	Account    string    `json:"account"`
	Currency   string    `json:"currency"`
	OrderID    string    `json:"order_id,omitempty"`
	Lines      *Evidence `json:"lines,omitempty"` // the first row of each side, with the side's net amount
	Movements  *Evidence `json:"movements,omitempty"`
	WaitsSince Day       `json:"waits_since,omitzero"`
	Open       []Finding `json:"open,omitempty"`

	Fees  int64 `json:"fees,omitempty"`  // by the lines
	Moved uint8 `json:"moved,omitempty"` // a bit for each kind of movement
}

const movedByFee = 1 << MovementFee

// fundsRow is a line's or a movement's effect on the balance.
type fundsRow struct {
	entry
	orderID string
}

// matchFunds takes one transaction through the days of the run.
func (w *worker) matchFunds(key string, values [][]byte) {
	var trades []*openTrade
	w.fundsRows = w.fundsRows[:0]
	for _, value := range values {
		if headOf(value).table == tableCarried {
			trades = append(trades, unpackValue[openTrade](value))
			continue
		}
		packed, orderID, _ := unpack[packedMoney](value)
		row := grow(&w.fundsRows)
		if packed.table == tableLines {
			var line *packedLine
			line, orderID, _ = unpack[packedLine](value)
			row.fee = line.fee
		}
		w.unpackMoney(&row.entry, packed, orderIDOf(key), "")
		if row.orderID = orderID; !w.includes(row.Day) || !w.on(row.Day).comparesFunds(row.account) {
			w.fundsRows = w.fundsRows[:len(w.fundsRows)-1]
		}
	}
	if trades == nil && w.agreeAtOnce(w.fundsRows) {
		return
	}
	slices.SortFunc(w.fundsRows, func(a, b fundsRow) int { return compareAges(&a.entry, &b.entry) })
	for _, row := range w.fundsRows {
		if !slices.ContainsFunc(trades, row.isOf) {
			trades = append(trades, &openTrade{Key: strings.Clone(key), Account: row.Account, Currency: row.Currency})
		}
	}
	for _, trade := range trades {
		w.followTrade(trade)
	}
}

func (row *fundsRow) isOf(trade *openTrade) bool {
	return row.Account == trade.Account && row.Currency == trade.Currency
}

// agreeAtOnce reports whether the rows are of one account, currency and day, and come to the same on both sides
// but for a fee that is put off.
func (w *worker) agreeAtOnce(rows []fundsRow) bool {
	var lead, fees int64
	var moved uint8
	for i := range rows {
		row := &rows[i]
		if row.account != rows[0].account || row.Currency != rows[0].Currency || row.Day != rows[0].Day {
			return false
		}
		lead, fees, moved = lead+row.weight(), fees+row.fee, moved|row.moved()
	}
	if fees > 0 && lead == -fees && moved != 0 && moved&movedByFee == 0 {
		w.fees.on(rows[0].Day).putOff[purse{rows[0].Account, rows[0].Currency}] += fees
		return true
	}
	return lead == 0
}

func (row *fundsRow) moved() uint8 { return bit(row.table != tableLines) << row.Code }

func (w *worker) followTrade(trade *openTrade) {
	a, rows, v := w.accountNamed(trade.Account), w.fundsRows, &w.judge.verdict
	for i := range w.days {
		t := &w.days[i]
		late, early := false, false
		for ; len(rows) > 0 && rows[0].Day == t.day; rows = rows[1:] {
			if row := &rows[0]; row.isOf(trade) {
				w.addRow(trade, row)
				late, early = late || t.nearEnd(a, row.Time), early || t.lacksCarry(a, row.Time)
			}
		}
		if trade.Lines == nil && trade.Movements == nil {
			continue
		}
		v.reset()
		checked := t.comparesFunds(a)
		switch {
		case !checked:
		case trade.Open == nil && w.leaveToFeesPayable(trade, t.day, early):
			trade.WaitsSince = 0
		case trade.surplus() == 0 || a.scope.excludes(trade.OrderID):
			trade.WaitsSince = 0
		case late && len(trade.Open) == 0 && trade.WaitsSince == 0:
			trade.WaitsSince = t.day
		default:
			trade.WaitsSince = 0
			v.raised = append(v.raised, trade.finding(early))
		}
		trade.Open = v.review(t.day, trade.Open, func(*Finding) bool { return !checked })
		w.found.addVerdict(v, &w.changes)
		if trade.WaitsSince == 0 && (len(trade.Open) == 0 || t.isRetired(&trade.Open[0])) {
			trade.Lines, trade.Movements, trade.Open, trade.Fees, trade.Moved = nil, nil, nil, 0, 0
		}
	}
	if trade.Lines == nil && trade.Movements == nil {
		return
	}
	w.found.trades = append(w.found.trades, trade)
	w.found.open = append(w.found.open, trade.Open...)
	if trade.WaitsSince != 0 {
		w.found.waiting = append(w.found.waiting, Waiting{
			Reason: WaitInTransit, Leg: LegSettlement, Since: trade.WaitsSince, Account: trade.Account, OrderID: trade.OrderID,
			TransactionID: orderIDOf(trade.Key), Amount: abs(trade.surplus()), Currency: trade.Currency, Books: trade.Lines, Statement: trade.Movements,
		})
	}
}

// leaveToFeesPayable takes a trade that differs by just its fee, or that is only a fee, and reports whether it is one.
func (w *worker) leaveToFeesPayable(trade *openTrade, day Day, early bool) bool {
	unpaid := trade.Fees != 0 && trade.surplus() == trade.Fees && trade.Moved != 0 && trade.Moved&movedByFee == 0
	switch {
	case unpaid && trade.Fees > 0:
		w.fees.on(day).putOff[purse{trade.Account, trade.Currency}] += trade.Fees
	case !unpaid && (trade.Lines != nil || trade.Moved != movedByFee || trade.surplus() == 0), w.accountNamed(trade.Account).scope.excludes(trade.OrderID):
		return false
	default:
		f := trade.finding(early)
		f.Key += key("", day.String())
		w.fees.on(day).loose = append(w.fees.on(day).loose, f)
	}
	return true
}

func (w *worker) addRow(trade *openTrade, row *fundsRow) {
	trade.Fees, trade.Moved = trade.Fees+row.fee, trade.Moved|row.moved()
	side := &trade.Movements
	if row.table == tableLines {
		side = &trade.Lines
	}
	if trade.OrderID == "" || row.table == tableLines && row.orderID != "" {
		trade.OrderID = strings.Clone(row.orderID)
	}
	if *side == nil {
		*side = w.evidence(&row.entry)
		return
	}
	sum := **side // an earlier day's finding keeps the old one
	sum.Amount += row.Amount
	*side = &sum
}

// surplus is what the balance gained beyond what the lines say.
func (t *openTrade) surplus() int64 {
	return cmp.Or(t.Movements, &Evidence{}).Amount - cmp.Or(t.Lines, &Evidence{}).Amount
}

func (t *openTrade) finding(needsCarry bool) Finding {
	kind := FundsAmountMismatch
	switch {
	case t.Movements == nil:
		kind = FundsMissing
	case t.Lines == nil:
		kind = FundsUnknown
	}
	return Finding{
		Kind: kind, Key: key("funds", t.Account, t.Key, t.Currency), Account: t.Account, OrderID: t.OrderID, TransactionID: orderIDOf(t.Key),
		Amount: abs(t.surplus()), Currency: t.Currency, Side: sideOf(t.surplus()), Books: t.Lines, Statement: t.Movements, NeedsCarry: needsCarry,
	}
}
