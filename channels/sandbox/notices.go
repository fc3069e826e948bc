package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

const (
	noticeTimeout   = 5 * time.Second // what WeChat Pay allows
	noticesInFlight = 32
)

// retryGaps are the channels' own waits between sendings.
var retryGaps = map[Kind][]time.Duration{
	WeChat: {
		15 * time.Second, 15 * time.Second, 30 * time.Second, 3 * time.Minute, 10 * time.Minute, 20 * time.Minute,
		30 * time.Minute, 30 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 3 * time.Hour, 3 * time.Hour,
		6 * time.Hour, 6 * time.Hour,
	},
	Alipay: {0, 0, 0, 4 * time.Minute, 10 * time.Minute, 10 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, 15 * time.Hour},
}

// Notice is news that a channel has for the merchant. It is signed only when it is sent, so it can be kept,
// repeated, altered, or made up from a Capture that is in no books.
type Notice struct {
	URL     string // the account's address by default
	Capture Capture
	Refund  Refund // the zero value in a payment's notice
	Probe   bool   // sign it wrongly, as WeChat Pay now and then does on purpose

	terms    terms
	refunded int64 // the payment's running total
}

func (s *Sandbox) queueLocked(notice Notice) {
	s.notices = append(s.notices, notice)
	select {
	case s.noticeQueued <- struct{}{}:
	default:
	}
}

// TakeNotices empties the queue, oldest first. The caller delivers, drops, repeats or reorders them.
func (s *Sandbox) TakeNotices() []Notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.notices
	s.notices = nil
	return taken
}

// Sign gives a notice's headers and body as the channel would send them now. It changes nothing.
// WeChat Pay's go stale in five minutes.
func (s *Sandbox) Sign(notice Notice) (http.Header, []byte, error) {
	a, err := s.account(notice.Capture.Account)
	if err != nil {
		return nil, nil, err
	}
	notice.Capture.Currency = cmp.Or(notice.Capture.Currency, wire.CNY)
	if notice.Capture.PaidAt.IsZero() {
		notice.Capture.PaidAt = s.config.Now()
	}
	if a.Kind == WeChat {
		return s.signWeChatNotice(a, notice)
	}
	return s.signAlipayNotice(a, notice)
}

// Deliver sends a notice once, and fails unless the merchant accepts it in the channel's own way.
// With a nil transport it goes over the network; [Transport] takes it straight to a handler.
func (s *Sandbox) Deliver(ctx context.Context, transport http.RoundTripper, notice Notice) error {
	a, err := s.account(notice.Capture.Account)
	if err != nil {
		return err
	}
	header, body, err := s.Sign(notice)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(notice.URL, a.notifyURL), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	if transport == nil {
		transport = s.courier
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, channels.MaxNoticeBytes))
	switch ok := response.StatusCode == http.StatusOK; {
	case err != nil:
		return err
	case a.Kind == WeChat && (ok || response.StatusCode == http.StatusNoContent), ok && string(answer) == "success":
		return nil
	}
	return fmt.Errorf("the merchant answered HTTP %d %.100q", response.StatusCode, answer)
}

// Sending is one copy of a notice.
type Sending struct {
	After time.Duration
	Probe bool // its first try is signed wrongly
}

// Delivery says how Run sends notices. Its functions may be called concurrently.
type Delivery struct {
	Transport  http.RoundTripper      // as for Deliver
	Plan       func(Notice) []Sending // none loses the notice and two repeat it; by default one, at once
	RetryEvery time.Duration          // retry at this gap and without end; by default on the channel's own schedule
	Report     func(Notice, error)    // hears of every try
}

// Run delivers queued notices on the real clock, and retries each until it is accepted. It returns when ctx ends.
func (s *Sandbox) Run(ctx context.Context, delivery Delivery) {
	var sendings sync.WaitGroup
	defer sendings.Wait()
	slots := make(chan struct{}, noticesInFlight)
	for {
		for _, notice := range s.TakeNotices() {
			plan := []Sending{{}}
			if delivery.Plan != nil {
				plan = delivery.Plan(notice)
			}
			for _, sending := range plan {
				sendings.Go(func() { s.sendUntilAccepted(ctx, delivery, slots, notice, sending) })
			}
		}
		select {
		case <-s.noticeQueued:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Sandbox) sendUntilAccepted(ctx context.Context, delivery Delivery, slots chan struct{}, notice Notice, sending Sending) {
	a, _ := s.account(notice.Capture.Account) // it queued the notice
	wait, gaps := sending.After, retryGaps[a.Kind]
	for notice.Probe = sending.Probe; ; notice.Probe = false {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		slots <- struct{}{}
		err := ctx.Err()
		if err == nil {
			err = s.Deliver(ctx, delivery.Transport, notice)
		}
		<-slots
		if delivery.Report != nil && ctx.Err() == nil {
			delivery.Report(notice, err)
		}
		switch {
		case err == nil || len(gaps) == 0:
			return
		case delivery.RetryEvery > 0:
			wait = delivery.RetryEvery
		default:
			wait, gaps = gaps[0], gaps[1:]
		}
	}
}
