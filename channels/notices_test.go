package channels_test

import (
	"bytes"
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

func TestNoticesTellOfPaymentsAndRefunds(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.start()
		capture := must(s.box.Pay(s.account, orderID))
		s.advance(time.Hour)
		s.refund(refundOf(capture, "REFUND_1", 3_00))
		s.refund(refundOf(capture, "REFUND_2", 7_00))
		s.advance(time.Hour)
		queued := s.box.TakeNotices()
		equal(s, len(queued), pick(s, 3, 2)) // Alipay keeps quiet when a QR payment is refunded in full

		paid := must(s.read(queued[0]))
		equal(s, paid.Kind, channels.NoticePayment)
		samePayment(s, paid.Payment, capture)

		refunded := must(s.read(queued[1]))
		refunded.Refund.RefundedAt = refunded.Refund.RefundedAt.UTC()
		equal(s, refunded, channels.Notice{Kind: channels.NoticeRefund, Refund: channels.RefundResult{
			Accepted: true,
			State:    channels.RefundSucceeded, RefundID: "REFUND_1", OrderID: orderID, TransactionID: capture.TransactionID,
			Amount: pick[int64](s, 3_00, 0), RefundedAt: noon.Add(time.Hour).UTC(),
		}})
	})
}

func TestWeChatPayTellsOfARefundThatWentWrong(t *testing.T) {
	s := newShop(t, "wechat")
	request := refundOf(s.sell(), "REFUND_1", price)
	s.fail(sandbox.OpRefund, sandbox.FaultRefundAbnormal, 1)
	s.refund(request)
	failsWith(t, s.box.FinishRefund("wechat", "REFUND_1", false), nil)
	queued := s.box.TakeNotices()
	equal(t, must(s.read(queued[0])).Refund.State, channels.RefundAttention)
	equal(t, must(s.read(queued[1])).Refund.State, channels.RefundRefused)
}

func TestANoticeThatIsNotGenuineIsRefused(t *testing.T) {
	onBoth(t, func(s *shop) {
		notice := sandbox.Notice{Capture: s.sell()}
		header, body, err := s.box.Sign(notice)
		failsWith(s, err, nil)

		_, err = s.ReadNotice(header, bytes.Replace(body, []byte("2026"), []byte("2027"), 1))
		failsWith(s, err, channels.ErrBadSignature)
		_, err = s.ReadNotice(http.Header{}, nil)
		failsWith(s, err, channels.ErrBadSignature)
		_, err = s.ReadNotice(header, append(body, make([]byte, channels.MaxNoticeBytes)...))
		failsWith(s, err, channels.ErrMalformedNotice)
		_, err = s.read(sandbox.Notice{Capture: notice.Capture, Probe: true})
		failsWith(s, err, channels.ErrBadSignature)

		s.box = must(sandbox.New(sandbox.Config{Keys: s.keys, Now: s.now, Accounts: []sandbox.Account{
			{Name: s.account, Kind: sandbox.Kind(s.account), MerchantID: "2088777777777777", AppID: s.box.Accounts()[pick(s, 0, 1)].AppID},
		}}))
		_, err = s.read(notice)
		failsWith(s, err, channels.ErrOtherMerchant)
		notice.Refund = sandbox.Refund{RefundID: "REFUND_1", Amount: 1, State: channels.RefundSucceeded}
		_, err = s.read(notice)
		failsWith(s, err, channels.ErrOtherMerchant)
	})
}

func TestOnlyWeChatPaysNoticesGoStale(t *testing.T) {
	onBoth(t, func(s *shop) {
		header, body, err := s.box.Sign(sandbox.Notice{Capture: s.sell()})
		failsWith(s, err, nil)
		stale := pick(s, channels.ErrStaleNotice, nil)
		for seconds, want := range map[int64]error{300: nil, -300: nil, 301: stale, -301: stale} {
			s.elapsed.Store(seconds * int64(time.Second))
			_, err = s.ReadNotice(header, body)
			failsWith(s, err, want)
		}
	})
}

func TestTheChannelResendsUntilANoticeIsAccepted(t *testing.T) {
	onBoth(t, func(s *shop) {
		must(s.box.Force(sandbox.Capture{Account: s.account, OrderID: "NEVER_STARTED", Amount: 1}))
		answers := []channels.Answer{channels.AnswerRefused, channels.AnswerTryAgain, channels.AnswerAccepted}
		merchant := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/hooks/"+s.account {
				s.AnswerNotice(w, answers[0])
				answers = answers[1:]
			}
		})
		ctx, stop := context.WithTimeout(s.Context(), time.Minute)
		defer stop()
		failures := 0
		s.box.Run(ctx, sandbox.Delivery{Transport: sandbox.Transport(merchant), RetryEvery: time.Millisecond, Report: func(_ sandbox.Notice, err error) {
			if err == nil {
				stop()
			} else {
				failures++
			}
		}})
		equal(s, failures, 2)
		equal(s, len(answers), 0)
	})
}
