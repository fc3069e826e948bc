package simulation

import (
	"context"
	"io"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

// chosenFault is the context key of a call whose fault is settled already.
type chosenFault struct{}

// unpunctual is a gateway whose bills come late or damaged. A run fetches several at once, in no set order, so
// each bill has dice of its own and the server never crashes among them. It does crash just before and after.
type unpunctual struct {
	channels.Gateway
	*world
	account string
}

func (u unpunctual) RefundPace() channels.RefundPace { return u.Gateway.(channels.Paced).RefundPace() }

func (u unpunctual) FetchBill(ctx context.Context, bill channels.BillRequest, file io.Writer) error {
	u.night.downloads.Store(ctx.Done(), true)
	name := []string{"bill", u.account, string(bill.Kind), bill.Day.Format(time.DateOnly)}
	d, lateness := u.dice(name...), u.freshDice(name...)
	fault, damage := sandbox.FaultNone, sandbox.BillFault{Edit: u.night.edit}
	// A quarter are late, some by more than a day.
	isLate := lateness.chance(25) && u.now().Before(bill.Day.Add(33*time.Hour+lateness.upTo(oneOf(lateness, 5*time.Hour, 30*time.Hour))))
	switch {
	case u.server.down.Load():
		fault = sandbox.FaultRequestLost
	case !u.stormy() || u.now().Before(bill.Day.Add(33*time.Hour)): // before then it is not out in any case
	case isLate:
		fault = sandbox.FaultBillLate
		u.tally("bill late")
	case d.chance(u.callFaults / 3):
		fault = oneOf(d, sandbox.FaultError, sandbox.FaultAnswerLost)
	case d.chance(u.callFaults / 3): //nolint:gocritic // a second draw
		damage.Truncate = d.chance(50)
		damage.WrongHash = !damage.Truncate
		u.tally("bill damaged")
	}
	if err := u.box.SetBillFault(u.account, bill, damage); err != nil {
		return err
	}
	return u.Gateway.FetchBill(context.WithValue(ctx, chosenFault{}, fault), bill, file)
}

func (n *night) edit(lines []sandbox.BillLine) []sandbox.BillLine {
	for _, edit := range n.edits {
		lines = edit(lines)
	}
	return lines
}

func (n *night) isDownloading(ctx context.Context) bool {
	_, is := n.downloads.Load(ctx.Done())
	return is
}
