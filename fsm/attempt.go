package fsm

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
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
	// maxAttempts is far more than a buyer who hesitates makes, and bounds the calls that closing an order takes.
	maxAttempts = 20
)

// ErrTooManyAttempts refuses an attempt past maxAttempts.
var ErrTooManyAttempts = refusal.New(refusal.Conflict, "too_many_attempts", "the order has had too many attempts to pay; cancel it and place another")

// StartAttempt records that a payment is about to be started on an account. Commit it before calling the
// channel, so that no payment can exist that nobody will ask about. [Order.AttemptOn] then gives the attempt.
type StartAttempt struct {
	OrderID string
	Account string
	Terms   string // all else that the channel will be told. It refuses other terms under one number, so they make another attempt
}

func (e StartAttempt) subject() subject { return subject{orderID: e.OrderID} }

func (e StartAttempt) validate() error {
	return cmp.Or(checkOrderID(e.OrderID), refusal.CheckName("channel", e.Account))
}

func (e StartAttempt) decide(o *Order, c *changes) (Outcome, error) {
	if err := o.checkPayable(c.now); err != nil {
		return "", err
	}
	if o.AttemptOn(e) != nil {
		return Repeated, nil
	}
	attempt := o.usableAttempt(e.Account, unusedTerms)
	if attempt == nil {
		if len(o.Attempts) >= maxAttempts {
			return "", ErrTooManyAttempts
		}
		attempt = o.addAttempt(e.Account, hashTerms(e.Terms), c.now)
	}
	attempt.terms = hashTerms(e.Terms)
	c.attempts.add(o.ID, o)
	return Applied, nil
}

func (o *Order) addAttempt(account string, terms int64, now time.Time) *Attempt {
	attempt := Attempt{
		Account: account, Status: AttemptOpen, StartedAt: now, sequence: 1, terms: terms, dueAt: earlier(now.Add(firstAttemptQuery), o.ExpiresAt),
	}
	for _, other := range o.Attempts {
		if other.Account == account {
			attempt.sequence++
		}
	}
	attempt.Number = numberFor(o.ID, attempt)
	o.Attempts = append(o.Attempts, attempt)
	return &o.Attempts[len(o.Attempts)-1]
}

// unusedTerms marks an attempt whose number its channel has never heard of. A hash is above zero.
const unusedTerms = -1

func hashTerms(terms string) int64 {
	digest := sha256.Sum256([]byte(terms))
	return int64(binary.BigEndian.Uint64(digest[:])>>1 | 1)
}

// AttemptOn finds the attempt that serves a request, or gives nil.
func (o *Order) AttemptOn(request StartAttempt) *Attempt {
	return o.usableAttempt(request.Account, hashTerms(request.Terms))
}

func (o *Order) usableAttempt(account string, terms int64) *Attempt {
	return find(o.Attempts, func(a *Attempt) bool {
		return a.Account == account && a.terms == terms && a.Status == AttemptOpen && !a.Replaced
	})
}

// OpenBefore gives the earlier attempts on an attempt's account that could still be paid.
func (o *Order) OpenBefore(attempt Attempt) []Attempt {
	return slices.DeleteFunc(slices.Clone(o.Attempts), func(a Attempt) bool {
		return a.Account != attempt.Account || a.sequence >= attempt.sequence || a.Status != AttemptOpen
	})
}

// WithdrawAttempt frees the number of an attempt whose request was found wrong before it reached the channel.
type WithdrawAttempt struct{ StartAttempt }

func (e WithdrawAttempt) decide(o *Order, c *changes) (Outcome, error) { //nolint:unparam // Event needs the error
	attempt := o.AttemptOn(e.StartAttempt)
	if attempt == nil {
		return Ignored, nil
	}
	attempt.terms = unusedTerms
	c.attempts.add(o.ID, o)
	return Applied, nil
}

// ReplaceAttempts has the earlier attempts on an account closed, once its channel has taken a later one. Until then they stand,
// so a request that fails leaves the buyer the code that they have.
type ReplaceAttempts struct{ StartAttempt }

func (e ReplaceAttempts) decide(o *Order, c *changes) (Outcome, error) { //nolint:unparam // Event needs the error
	latest := o.AttemptOn(e.StartAttempt)
	if latest == nil {
		return Ignored, nil
	}
	for _, old := range o.OpenBefore(*latest) {
		c.replace(o, o.attempt(old.Account, old.Number))
	}
	return Applied, nil
}

func (c *changes) replace(o *Order, attempt *Attempt) {
	if attempt.Status == AttemptOpen && !attempt.Replaced {
		attempt.Replaced, attempt.dueAt = true, earlier(attempt.dueAt, c.now.Add(closeRetry))
		c.attempts.add(o.ID, o)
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
	Number  string // the attempt's
	Answer  AttemptAnswer
}

func (e ReportAttempt) subject() subject { return subject{orderID: e.OrderID} }
func (e ReportAttempt) validate() error  { return checkOrderID(e.OrderID) }

func (e ReportAttempt) decide(o *Order, c *changes) (Outcome, error) {
	attempt := o.attempt(e.Account, e.Number)
	if attempt == nil || attempt.Status != AttemptOpen {
		return Ignored, nil
	}
	lastPayable := o.ExpiresAt.Add(payableAfterExpiry)
	if e.Answer == AttemptEnded || e.Answer == AttemptStillOpen && !c.now.Before(lastPayable) || c.now.Sub(o.ExpiresAt) > attemptLife {
		c.finishAttempt(o, attempt, AttemptClosed)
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

func (c *changes) finishAttempt(o *Order, attempt *Attempt, status AttemptStatus) {
	if attempt != nil && attempt.Status != AttemptPaid {
		attempt.Status, attempt.dueAt = status, time.Time{}
		c.attempts.add(o.ID, o)
	}
}

// closeAttempts has the attempts that are still open closed at their channels, once the order is paid.
// Those of a cancelled order have just been asked, or are due by its expiry.
func (c *changes) closeAttempts(o *Order) {
	for _, attempt := range o.Attempts {
		if o.Status == Paid && attempt.Status == AttemptOpen {
			c.tasks = append(c.tasks, Task{Kind: TaskCloseOrder, OrderID: o.ID, Account: attempt.Account, Number: attempt.Number})
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
