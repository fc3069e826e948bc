package reconcile

import (
	"context"
	"slices"
	"sync"

	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// Pairing says what order a line belongs to, where its order id does not. Most orders have just their own lines,
// and are judged on the first pass. The others go to a second spool, and their stray lines to a third, by transaction id.
// Each order that lacks a line then claims its transaction there, and every stray goes to its claimant or else back home.

// pairing is the state of that stage.
type pairing struct {
	deferred      *spool.Spool // by order
	clues         *spool.Spool // by transaction id
	byTransaction bool         // some order has a transaction id, and this engine has them all
	directory     directory
	hand          handPairs

	mu    sync.Mutex
	loose []heldLine  // whose orders only the directory or a person can name
	held  []*heldLine // those that rows of tableHeld stand for
}

// heldLine is a line that travels in memory: a carried one, a bank's credit, or one that names no order.
type heldLine struct {
	entry
	home    string // the key that it came under
	carried bool
}

func (r *run) openPairing() {
	// What the first spool has left of the memory is shared out. Spilling to the page cache costs little.
	spare := max(r.options.Memory/16, (r.options.Memory-r.byOrder.Held()-r.byTransaction.Held())/2)
	p := &r.pairing
	p.deferred, p.clues = r.newSpool(spare), r.newSpool(spare)
	for _, l := range r.lanes {
		l.deferred, l.clues = p.deferred.NewWriter(), p.clues.NewWriter()
		p.byTransaction = p.byTransaction || l.hasTransactions
	}
	p.byTransaction = r.options.Part == PartAll && (p.byTransaction || len(r.carried) > 0)
	r.openDirectory()
	for i, c := range r.carried {
		*pack[packedHead](r.lanes[0].byOrder, c.key, "", "") = newHead(tableCarried, 0, "", int64(i))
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
	return waits || p.directory.wants(key, rows)
}

func (w *worker) sendIfStray(key string, line *entry, carried bool) bool {
	p := &w.pairing
	switch {
	case w.story.id == "" || p.hand.moves(w.story.id, line):
		p.mu.Lock()
		defer p.mu.Unlock()
		p.loose = append(p.loose, holdLine(key, line, carried))
	case !p.byTransaction || line.TransactionID == "" || line.Credit != "" || w.isAtHome(line):
		return false
	case carried:
		w.strays++
		w.pairing.send(w.lane.clues, line.TransactionID, holdLine(key, line, true))
	default:
		w.strays++
		repack(w.lane.clues, line.TransactionID, key, line)
	}
	return true
}

func holdLine(home string, line *entry, carried bool) heldLine {
	held := heldLine{*line, home, carried}
	cloneAll(&held.home, &held.TransactionID, &held.RefundID)
	return held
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
		if headOf(value).table != tableLines {
			copy(w.lane.deferred.Add(key, len(value)), value)
		}
	}
	for i := range w.rows.lines {
		repack(w.lane.deferred, key, w.rows.lines[i].TransactionID, &w.rows.lines[i])
	}
}

// send adds a row that stands for a line in memory.
func (p *pairing) send(to *spool.Writer, key string, line heldLine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*pack[packedHead](to, key, "", "") = newHead(tableHeld, 0, "", int64(len(p.held)))
	p.held = append(p.held, &line)
}

func (p *pairing) heldAt(value []byte) *heldLine {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held[headOf(value).row]
}

// pair puts every stray and loose line, and every credit, with its order in the second spool.
func (r *run) pair(ctx context.Context, workers []*worker) error {
	p := &r.pairing
	strays := slices.ContainsFunc(workers, func(w *worker) bool { return w.strays > 0 })
	if strays || !p.directory.isEmpty() {
		if err := visitAll(ctx, p.deferred, workers, func(w *worker, key string, values [][]byte) { w.claim(key, values, strays) }); err != nil {
			return err
		}
	}
	if err := visitAll(ctx, p.clues, workers, (*worker).resolve); err != nil {
		return err
	}
	r.placeLooseLines()
	r.placeCredits()
	return p.clues.Close()
}

// claim tells the directory of the order and, if there are strays, asks for the transactions of which it has no payment.
func (w *worker) claim(key string, values [][]byte, strays bool) {
	errs := w.errs
	w.errs = errorList{}
	defer func() { w.errs = errs }() // they are met again when the order is judged
	w.unpackRows(key, values, false)
	w.gatherOrder()
	w.foldOrder()
	w.completeRefunds()
	rows := &w.rows
	w.pairing.directory.note(key, rows)
	if !strays {
		return
	}
	claimed := w.claimed[:0]
	w.eachTransaction(func(id string) {
		if rows.hasPayment(id) || slices.Contains(claimed, id) {
			return
		}
		claimed = append(claimed, id)
		row := pack[packedMoney](w.lane.clues, id, key, "")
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
			lines = append(lines, *w.pairing.heldAt(value))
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
				w.pairing.send(w.lane.deferred, orderID, heldLine{*share, line.home, true})
			} else {
				repack(w.lane.deferred, orderID, transactionID, share)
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

// placeLooseLines sends each to the orders that a person paired it with, or to the one that has its refund or transaction.
func (r *run) placeLooseLines() {
	p := &r.pairing
	for _, line := range p.loose {
		owners := p.hand.claim(&line, &p.directory)
		if owners == nil {
			owners = []claimant{{orderID: p.directory.orderOf(&line)}}
		}
		shareOut(line.entry, owners, func(orderID string, share *entry) {
			p.send(r.lanes[0].deferred, orderID, heldLine{*share, line.home, line.carried})
		})
	}
}
