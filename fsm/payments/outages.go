package payments

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reconctl/reconctl/channels"
)

// outageMemory is how long a breaker that turned a call away is believed to be open still, unless a call is
// answered. It spans the wait between two tries at closing.
const outageMemory = 6 * time.Second

// outages remembers, for this server, the accounts whose last calls about trades all failed.
type outages struct {
	mu        sync.Mutex
	byAccount map[string]outage
}

type outage struct {
	since      time.Time // when the first call that failed began
	lastFailed time.Time
	turnedAway time.Time // when the breaker last refused a call
}

// outageGap is longer than the wait between two tries at closing. Failures further apart are not one outage.
const outageGap = 15 * time.Second

func (o *outages) note(account string, began, now time.Time, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil {
		delete(o.byAccount, account)
		return
	}
	known := o.byAccount[account]
	if began.Sub(known.lastFailed) > outageGap {
		known.since = began
	}
	if known.lastFailed = now; errors.Is(err, channels.ErrUnavailable) {
		known.turnedAway = now
	}
	if o.byAccount == nil {
		o.byAccount = map[string]outage{}
	}
	o.byAccount[account] = known
}

func (o *outages) of(account string) outage {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byAccount[account]
}

// IsDown reports whether the account's breaker is open, so that a call about a trade would fail at once.
func (c *Cashier) IsDown(account string) bool {
	return c.machine.Now().Sub(c.outages.of(account).turnedAway) < outageMemory
}

// PassOverAttempts does for a batch of an account's due attempts what their calls would do while it is down, without
// making them. It reports whether there may be more.
func (c *Cashier) PassOverAttempts(ctx context.Context, account string) (more bool, err error) {
	known := c.outages.of(account)
	if known.turnedAway.IsZero() { // a call has just been answered
		return true, nil
	}
	return c.machine.PassOverAttempts(ctx, account, known.since)
}
