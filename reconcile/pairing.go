package reconcile

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// Pairing says what order a line belongs to, where its order id does not. Most orders have just their own lines,
// and are judged on the first pass. The others go to a second spool, and their stray lines to a third, by transaction id.
// Each order that lacks a line then claims its transaction there, and every stray goes to its claimant or else back home.

// pairing is the state of that stage.
type pairing struct {
	byTransaction bool // some order has a transaction id, and this engine has them all
	directory     directory
	hand          handPairs
	byHand        []heldLine // the lines that a person paired
}

// heldLine is a line that travels whole: a carried one, a bank's credit, or one that names no order.
type heldLine struct {
	entry
	home    string // the key that it came under
	carried bool
}

func (r *run) openPairing() {
	// What the first spools have left of the memory is shared out. Spilling to the page cache costs little.
	spare := max(r.options.Memory/16, (r.options.Memory-r.spools[byOrder].Held()-r.spools[byTransaction].Held())/3)
	r.spools[deferred].Limit, r.spools[clues].Limit, r.spools[byRefund].Limit = spare, spare, r.options.Memory/16
	p := &r.pairing
	p.byTransaction, p.directory.offers = r.options.Part == PartAll && r.facts().hasTransactions, disklist.New(r.store, byClue)
	for _, targets := range p.hand.targets {
		for _, target := range targets {
			r.wanted.add(clueOrderID, target.orderID)
		}
	}
	if !r.hasOrders() {
		r.wanted = clueSet{}
	}
}

// sendStrays takes out the lines that may be another order's. It reports whether the order must wait for the pairing.
func (w *worker) sendStrays(key string) (waits bool) {
	rows, p := &w.rows, &w.pairing
	lines := len(rows.lines)
	rows.lines = slices.DeleteFunc(rows.lines, func(line entry) bool { return w.sendIfStray(key, &line, false) })
	waits = len(rows.lines) < lines
	if c := rows.carried; c != nil {
		lines = len(c.Lines)
		c.Lines = slices.DeleteFunc(c.Lines, func(line entry) bool { return !line.Own && w.sendIfStray(key, &line, true) })
		waits = waits || len(c.Lines) < lines
	}
	if p.byTransaction {
		w.eachTransaction(func(id string) { waits = waits || !rows.hasPayment(id) })
	}
	return waits || w.isWanted(key, rows)
}

func (w *worker) sendIfStray(key string, line *entry, carried bool) bool {
	p := &w.pairing
	switch {
	case p.hand.moves(w.story.id, line):
		held := heldLine{*line, key, carried}
		cloneAll(&held.home, &held.TransactionID, &held.RefundID)
		w.found.byHand = append(w.found.byHand, held)
	case w.story.id == "":
		w.seekByRefund(&heldLine{*line, key, carried})
	case !p.byTransaction || line.TransactionID == "" || line.Credit != "" || w.isAtHome(line):
		return false
	case carried:
		w.strays++
		w.lane.send(clues, line.TransactionID, &heldLine{*line, key, true})
	default:
		w.strays++
		repack(w.lane.to[clues], line.TransactionID, key, line)
	}
	return true
}

// isAtHome reports whether the order that a line names has a better claim to it than any other could.
func (w *worker) isAtHome(line *entry) bool {
	rows := &w.rows
	var paid, hasID, matches bool
	var most int64
	for i := range rows.exported {
		row := &rows.exported[i]
		paid, hasID = paid || row.time != 0, hasID || row.transaction != ""
		matches, most = matches || row.transaction == line.TransactionID, most+row.amount
	}
	if matches { // the payment may be of several orders, and a refund of another of them
		return line.Amount <= most && (line.lineKind() != LineRefund || w.mayShowRefund(line))
	}
	if rows.carried != nil {
		w.eachTransaction(func(id string) { matches = matches || id == line.TransactionID })
	}
	return matches || paid && !hasID || line.RefundID != "" && slices.ContainsFunc(rows.refunds, func(e entry) bool { return e.RefundID == line.RefundID })
}

// eachTransaction gives the ids of the order's own payments, by its rows and by the carry.
func (w *worker) eachTransaction(f func(id string)) {
	for i := range w.rows.exported {
		if id := w.rows.exported[i].transaction; id != "" {
			f(id)
		}
	}
	if c := w.rows.carried; c != nil {
		c.each(func(e *entry) {
			if e.TransactionID != "" && (e.table == tableOrders || e.Own && e.isPayment()) {
				f(e.TransactionID)
			}
		})
	}
}

func (rows *orderRows) hasPayment(transactionID string) bool {
	for i := range rows.lines {
		if line := &rows.lines[i]; line.TransactionID == transactionID && line.lineKind() == LinePayment {
			return true
		}
	}
	return false
}

// postpone copies what is left of the order to the second spool.
func (w *worker) postpone(key string, values [][]byte) {
	for _, value := range values {
		if t := headOf(value).table; t != tableLines && t != tableCarried {
			copy(w.lane.to[deferred].Add(key, len(value)), value)
		}
	}
	if w.rows.carried != nil {
		packValue(w.lane, deferred, key, tableCarried, w.rows.carried)
	}
	for i := range w.rows.lines {
		repack(w.lane.to[deferred], key, w.rows.lines[i].TransactionID, &w.rows.lines[i])
	}
}

func (l *lane) send(to stream, key string, line *heldLine) { packValue(l, to, key, tableHeld, line) }

func (r *run) unpackHeld(value []byte) *heldLine {
	line := unpackValue[heldLine](value)
	line.account = r.accountNamed(line.Account)
	return line
}

// pair puts every stray line, and every credit, with its order in the second spool.
func (r *run) pair(ctx context.Context) error {
	stages := []stage{stageClaim, stageFindRefunds, stageResolve}
	if r.totals.strays == 0 && r.wanted.isEmpty() {
		stages = nil
	}
	for _, s := range stages {
		if err := r.stage(ctx, s); err != nil {
			return err
		}
	}
	d := &r.pairing.directory
	d.index = d.offers.Index()
	r.placePairedLines()
	return errors.Join(r.placeCredits(ctx), d.index.Err(), d.offers.Close())
}

// claim offers the order to what may ask for it and, if there are strays, asks for the transactions of which it has no payment.
func (w *worker) claim(key string, values [][]byte) {
	errs := w.errs
	w.errs = errorList{}
	defer func() { w.errs = errs }() // they are met again when the order is judged
	w.unpackRows(key, values, false)
	w.gatherOrder()
	w.foldOrder()
	w.completeRefunds()
	rows := &w.rows
	if w.offer(key); w.totals.strays == 0 {
		return
	}
	claimed := w.claimed[:0]
	w.eachTransaction(func(id string) {
		if rows.hasPayment(id) || slices.Contains(claimed, id) {
			return
		}
		claimed = append(claimed, id)
		row := pack[packedMoney](w.lane.to[clues], id, key, "")
		*row = packedMoney{packedHead: newHead(tableClaims, uint8(LinePayment), key, 0)}
		if tender := rows.tenderOf(id); tender != nil {
			row.amount = tender.Amount
		}
		w.claimRefunds(key, id)
	})
	w.claimed = claimed
}

// claimant is an order that a line or a credit may pay.
type claimant struct {
	orderID string
	due     int64
}

// resolve sends the lines of one transaction to the orders that claim it.
func (w *worker) resolve(transactionID string, values [][]byte) {
	if strings.HasPrefix(transactionID, noOrder) {
		w.findOrder(values, w.sendHome)
		return
	}
	claimants, refunds, lines := w.claimants[:0], w.refundClaims[:0], w.clued[:0]
	for _, value := range values {
		switch headOf(value).table {
		case tableClaims:
			if row, orderID, refundID := unpack[packedMoney](value); LineKind(row.code) == LineRefund {
				refunds = append(refunds, refundClaim{claimant{orderID, row.amount}, refundID})
			} else {
				claimants = append(claimants, claimant{orderID, row.amount})
			}
		case tableHeld:
			lines = append(lines, *w.unpackHeld(value))
		default:
			line := grow(&lines)
			line.home = w.unpackLine(&line.entry, value)
			line.TransactionID = transactionID
		}
	}
	if w.claimants, w.refundClaims, w.clued = claimants, refunds, lines; len(claimants) > 1 {
		slices.SortFunc(claimants, compareClaimants)
		slices.SortFunc(refunds, compareRefundClaims)
		slices.SortFunc(lines, func(a, b heldLine) int { return compareLines(a.entry, b.entry) })
	}
	for i := range lines {
		line, owners := &lines[i], claimants
		deliver := func(orderID string, share *entry) {
			if line.carried {
				w.lane.send(deferred, orderID, &heldLine{*share, line.home, true})
			} else {
				repack(w.lane.to[deferred], orderID, transactionID, share)
			}
		}
		switch kind := line.lineKind(); {
		case len(claimants) < 2:
		case kind == LinePayment || kind == LineRevoked:
			owners = ownersOfPayment(&line.entry, claimants)
		default:
			owners = ownersOfRefund(lines[i:], refunds)
		}
		if len(owners) > 0 {
			shareOut(line.entry, owners, deliver)
		} else {
			deliver(line.home, &line.entry)
		}
	}
}

func dueOf(claimants []claimant) (sum int64) {
	for _, c := range claimants {
		sum += c.due
	}
	return sum
}

// shareOut gives each order what it is due of the line, and the last all that is left. The fee stays whole, with the first.
func shareOut(line entry, owners []claimant, deliver func(orderID string, share *entry)) {
	left := line.Amount
	for i, owner := range owners {
		if line.Amount = min(left, owner.due); i == len(owners)-1 {
			line.Amount = left
		}
		deliver(owner.orderID, &line)
		left, line.fee, line.feeBase = left-line.Amount, 0, 0
	}
}

// placePairedLines sends each to the orders that a person paired it with.
func (r *run) placePairedLines() {
	p := &r.pairing
	for _, line := range p.byHand {
		line.account = r.accountNamed(line.Account) // it may have come from a cluster
		owners := p.hand.claim(&line, &p.directory)
		if owners == nil {
			owners = []claimant{{orderID: line.home}}
		}
		shareOut(line.entry, owners, func(orderID string, share *entry) {
			r.lanes[0].send(deferred, orderID, &heldLine{*share, line.home, line.carried})
		})
	}
}
