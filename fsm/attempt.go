package fsm

import (
	"cmp"
	"time"

	"github.com/reconctl/reconctl/internal/base/backoff"
	"github.com/reconctl/reconctl/internal/base/refusal"
)

const (
	// firstAttemptQuery is when a notice counts as late: most buyers have paid by then.
	firstAttemptQuery = 15 * time.Second
	// payableAfterExpiry covers a channel's minimum life of a code, one minute, and the gap between our clocks.
	payableAfterExpiry = 2 * time.Minute
	// An order is cancelled without a channel's answer after maxSilences tries, closeRetry apart.
	maxSilences = 4
	closeRetry  = 5 * time.Second
	// attemptLife ends the following of an attempt: by then the day's bill has shown any payment.
	attemptLife = 48 * time.Hour
)

// StartAttempt records that a payment is about to be started on an account. Commit it before calling the
// channel, so that no payment can exist that nobody will ask about.
type StartAttempt struct {
	OrderID string
	Account string
}

func (e StartAttempt) subject() subject { return subject{orderID: e.OrderID} }

func (e StartAttempt) validate() error {
	return cmp.Or(checkOrderID(e.OrderID), refusal.CheckName("channel", e.Account))
}

func (e StartAttempt) decide(o *Order, c *changes) (Outcome, error) {
	if err := o.checkPayable(c.now); err != nil {
		return "", err
	}
	switch attempt := o.attempt(e.Account); {
	case attempt == nil:
		due := earlier(c.now.Add(firstAttemptQuery), o.ExpiresAt)
		o.Attempts = append(o.Attempts, Attempt{Account: e.Account, Status: AttemptOpen, StartedAt: c.now, dueAt: due})
		c.attempts.add(o.ID, o)
		return Applied, nil
	case attempt.Status == AttemptOpen:
		return Repeated, nil
	default:
		return "", ErrNotPayable.With("the order's trade on account %s is %s", e.Account, attempt.Status)
	}
}

func (o *Order) checkPayable(now time.Time) error {
	switch {
	case !o.exists():
		return ErrOrderNotFound
	case o.Status != Init:
		return ErrNotPayable.With("the order is %s", o.Status)
	case !now.Before(o.ExpiresAt):
		return ErrNotPayable.With("the order has expired")
	}
	return nil
}

// AttemptAnswer is what a channel said of an attempt, other than that it is paid.
type AttemptAnswer int

// The answers.
const (
	AttemptUnanswered AttemptAnswer = iota // the call failed
	AttemptStillOpen                       // unpaid and payable, or not known to the channel
	AttemptEnded                           // it can never be paid, or its payment has been recorded
)

// ReportAttempt records a channel's answer about an attempt, and sets when to ask again.
type ReportAttempt struct {
	OrderID string
	Account string
	Answer  AttemptAnswer
}

func (e ReportAttempt) subject() subject { return subject{orderID: e.OrderID} }
func (e ReportAttempt) validate() error  { return checkOrderID(e.OrderID) }

func (e ReportAttempt) decide(o *Order, c *changes) (Outcome, error) {
	attempt := o.attempt(e.Account)
	if attempt == nil || attempt.Status != AttemptOpen {
		return Ignored, nil
	}
	lastPayable := o.ExpiresAt.Add(payableAfterExpiry)
	if e.Answer == AttemptEnded || e.Answer == AttemptStillOpen && !c.now.Before(lastPayable) || c.now.Sub(o.ExpiresAt) > attemptLife {
		c.finishAttempt(o, e.Account, AttemptClosed)
		return Applied, nil
	}
	c.attempts.add(o.ID, o)
	attempt.checks++
	switch {
	case o.Status == Init && c.now.Before(o.ExpiresAt):
		attempt.dueAt = earlier(c.now.Add(backoff.Doubled(firstAttemptQuery, attempt.checks, 5*time.Minute)), o.ExpiresAt)
	case e.Answer == AttemptUnanswered:
		attempt.silences++
		attempt.dueAt = c.now.Add(backoff.Doubled(closeRetry, attempt.silences-maxSilences, 30*time.Minute))
	case o.Status == Init:
		// Expired, with nothing to close. Expire comes next; if that is lost, the order is due again soon.
		attempt.silences = maxSilences
		attempt.dueAt = c.now.Add(closeRetry)
	default:
		// A code that was never scanned cannot be closed, and stays payable.
		attempt.dueAt = earlier(c.now.Add(backoff.Doubled(firstAttemptQuery, attempt.checks, 30*time.Minute)), lastPayable)
	}
	return Applied, nil
}

func (c *changes) finishAttempt(o *Order, account string, status AttemptStatus) {
	if attempt := o.attempt(account); attempt != nil && attempt.Status != AttemptPaid {
		attempt.Status, attempt.dueAt = status, time.Time{}
		c.attempts.add(o.ID, o)
	}
}

// closeAttempts has the attempts that are still open closed at their channels, once the order is paid.
// Those of a cancelled order have just been asked, or are due by its expiry.
func (c *changes) closeAttempts(o *Order) {
	for _, attempt := range o.Attempts {
		if o.Status == Paid && attempt.Status == AttemptOpen {
			c.tasks = append(c.tasks, Task{Kind: TaskCloseOrder, OrderID: o.ID, Account: attempt.Account})
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
