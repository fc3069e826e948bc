package simulation

import (
	"context"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
)

// answerCall decides what goes wrong with a call to a channel.
func (w *world) answerCall(ctx context.Context, call sandbox.Call) sandbox.Fault {
	if fault, chosen := ctx.Value(chosenFault{}).(sandbox.Fault); chosen {
		return fault
	}
	if w.server.down.Load() {
		return sandbox.FaultRequestLost
	}
	if w.server.pool.Stat().AcquiredConns() > 0 {
		w.t.Errorf("%+v was called with a connection to the database in hand", call)
	}
	if call.Operation == sandbox.OpRefund {
		w.mustNotBeBraked(call.RefundID)
	}
	if fault, stuck := w.stuck.Load(call.RefundID); stuck {
		return fault.(sandbox.Fault)
	}
	if call.Account == w.slowAccount && w.stormy() && w.takeLong(call) {
		return sandbox.FaultAnswerLost
	}
	d := w.dice("call", call.Account, string(call.Operation), call.OrderID)
	fault := sandbox.FaultNone
	switch {
	case !w.stormy():
	case d.chance(w.commitFaults):
		w.crash("before a channel call")
		return sandbox.FaultRequestLost
	case d.chance(w.commitFaults): //nolint:gocritic // a second draw
		w.crash("after a channel call")
		return sandbox.FaultAnswerLost
	case d.chance(w.callFaults):
		fault = oneOf(d, sandbox.FaultError, sandbox.FaultRateLimit, sandbox.FaultRequestLost, sandbox.FaultAnswerLost, sandbox.FaultAnswerLost, sandbox.FaultProbe)
	case call.Operation == sandbox.OpRefund && !isPlanted(call.OrderID) && d.chance(40):
		fault = w.troubleRefund(d, call)
	case call.Operation == sandbox.OpClose && !isPlanted(call.OrderID) && d.chance(30):
		w.payDuringClose(d, call)
	}
	if fault != sandbox.FaultNone {
		w.server.mishaps.Add(1)
		w.happened("channel fault: "+string(fault), string(call.Operation), call.Account, call.OrderID, call.RefundID)
	}
	return fault
}

// takeLong lets time pass during a call, and reports whether the merchant gave up waiting.
func (w *world) takeLong(call sandbox.Call) (timedOut bool) {
	const timeout = 5 * time.Second
	took := w.dice("slowness", string(call.Operation), call.OrderID).upTo(timeout)
	w.elapsed.Add(int64(took))
	w.tally("slow call")
	if took == timeout {
		w.server.mishaps.Add(1)
		w.happened("call timed out", string(call.Operation), call.Account, call.OrderID)
	}
	return took == timeout
}

func (w *world) troubleRefund(d dice, call sandbox.Call) sandbox.Fault {
	fault := oneOf(d, sandbox.FaultRefundHangs, sandbox.FaultRefundAbnormal, sandbox.FaultRefundFails, sandbox.FaultLowBalance)
	if fault == sandbox.FaultRefundHangs || fault == sandbox.FaultRefundAbnormal {
		succeeds := d.chance(70)
		// It fails if the channel had the refund already, and so had no use for the fault.
		w.after(d.upTo(oneOf(d, time.Minute, time.Hour)), func() { _ = w.box.FinishRefund(call.Account, call.RefundID, succeeds) })
	}
	return fault
}

// payDuringClose is a buyer who pays between the query and the close. The notice may overtake the close's answer.
func (w *world) payDuringClose(d dice, call sandbox.Call) {
	if !w.record.IsKnown(call.OrderID) { // nobody was shown its code
		return
	}
	if _, err := w.box.Pay(call.Account, call.OrderID); err != nil {
		return
	}
	w.happened("paid during a close", call.Account, call.OrderID)
	if d.chance(50) {
		for _, notice := range w.box.TakeNotices() {
			w.deliver(notice, time.Second)
		}
	}
}

// postNotices sends the channels' new notices on their way. Any may be lost, since a query can learn the same.
func (w *world) postNotices() {
	for _, notice := range w.box.TakeNotices() {
		d := w.dice("notice", notice.Capture.OrderID)
		switch {
		case !d.chance(w.noticeFaults):
			w.after(time.Second, func() { w.deliver(notice, time.Second) })
		case d.chance(35):
			w.happened("notice lost", notice.Capture.OrderID, notice.Refund.RefundID)
		default:
			w.sendLate(d, notice)
		}
	}
}

// sendLate sends up to three copies, at times that put them out of order with the order's other notices.
func (w *world) sendLate(d dice, notice sandbox.Notice) {
	for copies := range 1 + d.IntN(3) {
		if copies == 0 {
			w.happened("notice late", notice.Capture.OrderID, notice.Refund.RefundID)
		} else {
			w.happened("notice repeated", notice.Capture.OrderID, notice.Refund.RefundID)
		}
		w.after(d.upTo(oneOf(d, 10*time.Second, 5*time.Minute, 40*time.Minute)), func() { w.deliver(notice, time.Second) })
	}
}

// deliver sends a notice until it is acknowledged.
func (w *world) deliver(notice sandbox.Notice, wait time.Duration) {
	before := w.server.mishaps.Load()
	if err := w.box.Deliver(w.t.Context(), &w.server, notice); err != nil {
		w.tryAgain(before, err, wait, func(wait time.Duration) { w.deliver(notice, wait) })
		return
	}
	w.happened("notice acknowledged", notice.Capture.OrderID, notice.Capture.TransactionID, notice.Refund.RefundID)
	w.record.NoticeAccepted(notice)
	if notice.Refund.RefundID == "" {
		w.mustHold("the notice of payment", `FROM payments WHERE transaction_id = $1`, notice.Capture.TransactionID)
	}
}

// tryAgain repeats a request that failed. One may fail with no mishap to explain it only while the machine is slow.
func (w *world) tryAgain(mishapsBefore int64, failure error, wait time.Duration, again func(wait time.Duration)) {
	if !w.server.down.Load() && w.server.mishaps.Load() == mishapsBefore {
		if w.happened("unexplained failure", failure.Error()); w.counts["unexplained failure"] > 2 {
			w.t.Errorf("requests fail, though nothing was done to them: %v", failure)
		}
	}
	w.after(wait, func() { again(min(2*wait, 10*time.Minute)) })
}
