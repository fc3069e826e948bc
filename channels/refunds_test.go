package channels_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

func TestARefundPaysOutOnce(t *testing.T) {
	onBoth(t, func(s *shop) {
		capture := s.sell()
		request := refundOf(capture, "REFUND_1", 3_00)
		equal(s, must(s.QueryRefund(s.Context(), request)).State, channels.RefundUnknown)
		s.advance(time.Hour)
		for range 3 {
			result := s.refund(request)
			result.RefundedAt = result.RefundedAt.UTC()
			equal(s, result, channels.RefundResult{
				Accepted: true,
				State:    channels.RefundSucceeded, RefundID: "REFUND_1", OrderID: orderID, TransactionID: capture.TransactionID,
				Amount: 3_00, RefundedAt: noon.Add(time.Hour).UTC(),
			})
			s.advance(time.Minute)
		}
		equal(s, s.refunded(), 3_00)
		equal(s, s.refund(refundOf(capture, "REFUND_2", 2_00)).Amount, 2_00) // not the running total
	})
}

func TestRefundsStopAtThePayment(t *testing.T) {
	onBoth(t, func(s *shop) {
		capture := s.sell()
		results := make([]channels.RefundResult, 8)
		var senders sync.WaitGroup
		for i := range results {
			senders.Go(func() { results[i] = s.refund(refundOf(capture, fmt.Sprint("REFUND_", i), 3_00)) })
		}
		senders.Wait()
		counts := map[string]int{}
		for _, result := range results {
			counts[string(result.State)+result.Reason]++
		}
		equal(s, counts["succeeded"], 3)
		equal(s, counts["refused"+pick(s, "INVALID_REQUEST", "REASON_TRADE_REFUND_FEE_ERR")], 5)
		equal(s, s.refunded(), 9_00)
	})
}

func TestAReusedRefundIDIsNotTakenForSuccess(t *testing.T) {
	onBoth(t, func(s *shop) {
		capture := s.sell()
		s.refund(refundOf(capture, "REFUND_1", 3_00))
		result := s.refund(refundOf(capture, "REFUND_1", 4_00))
		equal(s, result.State, channels.RefundAttention)
		equal(s, result.Reason, "REFUND_ID_IN_USE")
	})
}

func TestARefundIDOfAnotherPaymentDoesNotStayPending(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.refund(refundOf(s.sell(), "REFUND_1", 3_00))
		other := must(s.box.Force(sandbox.Capture{Account: s.account, OrderID: "ANOTHER_ORDER", Amount: 10_00}))
		result := s.refund(refundOf(other, "REFUND_1", 3_00))
		// At Alipay a number is unique within its trade only.
		equal(s, string(result.State)+result.Reason, pick(s, "refusedREFUND_ID_IN_USE", "succeeded"))
	})
}

func TestASecondPaymentIsRefundedByItsTransaction(t *testing.T) {
	onBoth(t, func(s *shop) {
		first := s.sell()
		second := must(s.box.Force(sandbox.Capture{Account: s.account, OrderID: orderID}))
		equal(s, s.refund(refundOf(second, "REFUND_1", price)).TransactionID, second.TransactionID)
		first.TransactionID = "" // by the order alone
		equal(s, s.refund(refundOf(first, "REFUND_2", price)).State, channels.RefundSucceeded)
		equal(s, s.refunded(), 2*price)
	})
}

func TestARefundOfNoPaymentIsRefused(t *testing.T) {
	onBoth(t, func(s *shop) {
		result := s.refund(refundOf(sandbox.Capture{OrderID: orderID, Amount: price}, "REFUND_1", price))
		equal(s, result.State, channels.RefundRefused)
		equal(s, result.Reason, pick(s, "RESOURCE_NOT_EXISTS", "TRADE_NOT_EXIST"))
	})
}

func TestARefundWithoutATrustedAnswerHasAnUnknownOutcome(t *testing.T) {
	for fault, moved := range map[sandbox.Fault]int64{
		sandbox.FaultError: 0, sandbox.FaultRateLimit: 0, sandbox.FaultRequestLost: 0,
		sandbox.FaultAnswerLost: price, sandbox.FaultProbe: price,
	} {
		t.Run(string(fault), func(t *testing.T) {
			onBoth(t, func(s *shop) {
				request := refundOf(s.sell(), "REFUND_1", price)
				s.fail(sandbox.OpRefund, fault, -1)
				result, err := s.Refund(s.Context(), request)
				equal(s, err != nil, true)
				equal(s, result, channels.RefundResult{})
				equal(s, s.refunded(), moved)

				s.box.SetFaults(nil)
				equal(s, s.refund(request).State, channels.RefundSucceeded)
				equal(s, s.refunded(), price)
			})
		})
	}
}

func TestARefusalIsNotFinalUntilAQueryConfirmsIt(t *testing.T) {
	onBoth(t, func(s *shop) {
		request := refundOf(s.sell(), "REFUND_1", price+1)
		s.fail(sandbox.OpQueryRefund, sandbox.FaultError, 1)
		_, err := s.Refund(s.Context(), request)
		equal(s, err != nil, true)
		equal(s, s.refund(request).State, channels.RefundRefused)
	})
}

func TestARefundThatFailsFreesItsAmount(t *testing.T) {
	onBoth(t, func(s *shop) {
		capture := s.sell()
		s.fail(sandbox.OpRefund, sandbox.FaultRefundFails, 1)
		for range 2 {
			result := s.refund(refundOf(capture, "REFUND_1", price))
			equal(s, result.State, channels.RefundRefused)
			equal(s, result.Reason, pick(s, "CLOSED", "TRADE_NOT_ALLOW_REFUND"))
		}
		equal(s, s.refund(refundOf(capture, "REFUND_2", price)).State, channels.RefundSucceeded)
	})
}

func TestALowBalanceNeedsAttentionAndCanPass(t *testing.T) {
	onBoth(t, func(s *shop) {
		request := refundOf(s.sell(), "REFUND_1", price)
		s.fail(sandbox.OpRefund, sandbox.FaultLowBalance, 1)
		result := s.refund(request)
		equal(s, result.State, channels.RefundAttention)
		equal(s, result.Reason, pick(s, "NOT_ENOUGH", "SELLER_BALANCE_NOT_ENOUGH"))
		equal(s, must(s.QueryRefund(s.Context(), request)).State, channels.RefundUnknown)
		equal(s, s.refund(request).State, channels.RefundSucceeded)
	})
}

func TestAnUnfinishedRefundHoldsItsAmountUntilItEnds(t *testing.T) {
	for fault, state := range map[sandbox.Fault]channels.RefundState{
		sandbox.FaultRefundHangs: channels.RefundProcessing, sandbox.FaultRefundAbnormal: channels.RefundAttention,
	} {
		onBoth(t, func(s *shop) {
			capture := s.sell()
			request := refundOf(capture, "REFUND_1", price)
			s.fail(sandbox.OpRefund, fault, 1)
			must(s.Refund(s.Context(), request))
			equal(s, must(s.Refund(s.Context(), request)).State, state)
			equal(s, must(s.QueryRefund(s.Context(), request)).State, pick(s, state, channels.RefundUnknown))
			equal(s, s.refund(refundOf(capture, "REFUND_2", 1)).State, channels.RefundRefused)
			equal(s, s.refunded(), 0)

			failsWith(s, s.box.FinishRefund(s.account, "REFUND_1", true), nil)
			equal(s, must(s.QueryRefund(s.Context(), request)).State, channels.RefundSucceeded)
			equal(s, s.box.FinishRefund(s.account, "REFUND_1", false) != nil, true)
		})
	}
}
