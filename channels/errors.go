package channels

import (
	"errors"
	"fmt"
)

// Calls that certainly had no effect.
var (
	ErrInvalidRequest = errors.New("invalid request")
	ErrAlreadyPaid    = errors.New("the order is already paid at the channel")
	ErrTradeClosed    = errors.New("the order is closed at the channel")
	ErrRefused        = errors.New("the channel refused")
)

// ErrUnavailable means that the account's breaker is open after repeated failures. It lets a call through again
// within seconds.
var ErrUnavailable = errors.New("the channel is not answering")

// ErrCredentials means that the account's ids or keys are wrong, so that no call can succeed until a person corrects
// them. The error holds the channel's own message. It says nothing of a call's outcome, and does not open the breaker.
var ErrCredentials = errors.New("the account's credentials were rejected")

// ErrRateLimited means that the channel asks for fewer calls. The request may have been accepted all the same.
var ErrRateLimited = errors.New("the channel asks for fewer calls")

// Reasons to refuse a notice.
var (
	ErrBadSignature    = errors.New("bad signature")
	ErrStaleNotice     = errors.New("stale timestamp")
	ErrOtherMerchant   = errors.New("notice for another merchant")
	ErrMalformedNotice = errors.New("malformed notice")
)

// Reasons that a bill was not fetched.
var (
	ErrBillNotReady = errors.New("the bill is not ready")
	// ErrBillAbsent is Alipay's one answer for both a late bill and a day without trades, given after the hour at
	// which bills are due. It is also an ErrBillNotReady. Take it for an empty day only if the books agree.
	ErrBillAbsent   = fmt.Errorf("%w, or the day had no trades", ErrBillNotReady)
	ErrNoTrades     = errors.New("the day had no trades, so there is no bill")
	ErrBillCorrupt  = errors.New("the bill arrived damaged")
	ErrBillTooLarge = fmt.Errorf("the bill is larger than %d GiB", MaxBillBytes>>30)
)
