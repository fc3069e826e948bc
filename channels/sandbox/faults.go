package sandbox

import (
	"context"
	"net/http"
)

// Operation names a call that a merchant makes.
type Operation string

// The operations.
const (
	OpStart        Operation = "start"
	OpQuery        Operation = "query"
	OpClose        Operation = "close"
	OpRefund       Operation = "refund"
	OpQueryRefund  Operation = "query-refund"
	OpBill         Operation = "bill"
	OpCertificates Operation = "certificates"
)

// Call is a correctly signed request that the sandbox is about to handle.
type Call struct {
	Account   string
	Operation Operation
	OrderID   string // if the call is about an order or a refund that the sandbox knows
	RefundID  string
}

// Fault is what goes wrong with one call. One that does not fit the call has no effect.
type Fault string

// Faults of any call.
const (
	FaultNone        Fault = ""
	FaultError       Fault = "error"        // a system error; nothing is done
	FaultRateLimit   Fault = "rate-limit"   // nothing is done
	FaultRequestLost Fault = "request-lost" // the connection drops; nothing is done
	FaultAnswerLost  Fault = "answer-lost"  // the channel acts, then the connection drops
	FaultProbe       Fault = "probe"        // the channel acts and signs its answer wrongly
)

// Faults of a refund that the channel has not yet accepted, and of a bill.
const (
	FaultRefundHangs    Fault = "refund-hangs"    // processing until FinishRefund
	FaultRefundAbnormal Fault = "refund-abnormal" // abnormal until FinishRefund
	FaultRefundFails    Fault = "refund-fails"    // finally refused
	FaultLowBalance     Fault = "low-balance"     // not accepted this time
	FaultBillLate       Fault = "bill-late"       // not ready this time
)

// FaultFunc chooses a call's fault before the sandbox acts. No lock is held, so it may pay the order to lose
// a race, or make the call slow by waiting or by moving a fake clock. ctx ends when the merchant gives up.
// Calls may be concurrent.
type FaultFunc func(ctx context.Context, call Call) Fault

// SetFaults replaces the function that chooses faults. With nil there are none.
func (s *Sandbox) SetFaults(faults FaultFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// reply is a channel's answer before it is signed.
type reply struct {
	status int
	body   any
}

// task is a verified request that has yet to be carried out.
type task struct {
	call Call
	run  func(Fault) reply
}

// perform carries out a task under its fault. outage and busy are the channel's system error and rate limit.
func (s *Sandbox) perform(ctx context.Context, t task, outage, busy reply) (answer reply, probe bool) {
	s.mu.Lock()
	choose := s.faults
	s.mu.Unlock()
	fault := FaultNone
	if choose != nil {
		fault = choose(ctx, t.call)
	}
	if s.refusesAsTooFast(t.call) {
		fault = FaultRateLimit
	}
	switch fault {
	case FaultError:
		return outage, false
	case FaultRateLimit:
		return busy, false
	case FaultAnswerLost:
		t.run(fault)
		panic(http.ErrAbortHandler)
	case FaultRequestLost:
		panic(http.ErrAbortHandler)
	}
	answer = t.run(fault)
	s.countFailure(t.call, answer)
	return answer, fault == FaultProbe
}
