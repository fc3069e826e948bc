package reconcile

// A line that names no order, such as UnionPay's refund, goes to the only order with its refund number, or else to
// the only one with its transaction. With neither, it goes back under the key that it came with.

func (s *clueSet) wantOrderOf(refundID, transactionID string) {
	s.add(clueRefund, refundID)
	s.add(cluePayment, transactionID)
}

// offerToLines puts the order where the lines that have its clue will come.
func (w *worker) offerToLines(orderID string, c clue, text string) {
	to := w.lane.to[byRefund]
	if c == cluePayment {
		to, text = w.lane.to[clues], noOrder+text
	}
	*pack[packedHead](to, text, orderID, "") = newHead(tableClaims, 0, orderID, 0)
}

func (w *worker) seekByRefund(line *heldLine) {
	if w.wanted.mayHave(clueRefund, line.RefundID) {
		w.lane.send(byRefund, line.RefundID, line)
	} else {
		w.seekByPayment(line)
	}
}

func (w *worker) seekByPayment(line *heldLine) {
	if w.wanted.mayHave(cluePayment, line.TransactionID) {
		w.lane.send(clues, noOrder+line.TransactionID, line)
	} else {
		w.sendHome(line)
	}
}

func (w *worker) sendHome(line *heldLine) { w.lane.send(deferred, line.home, line) }

func (w *worker) findByRefund(_ string, values [][]byte) { w.findOrder(values, w.seekByPayment) }

// findOrder takes the lines and the orders that share a clue.
func (w *worker) findOrder(values [][]byte, otherwise func(*heldLine)) {
	only, several := "", false
	for _, value := range values {
		if headOf(value).table == tableClaims {
			_, orderID, _ := unpack[packedHead](value)
			only, several = orderID, several || only != "" && only != orderID
		}
	}
	for _, value := range values {
		switch {
		case headOf(value).table != tableHeld:
		case only == "" || several:
			otherwise(w.unpackHeld(value))
		default:
			w.lane.send(deferred, only, w.unpackHeld(value))
		}
	}
}
