package bills

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/original"
)

// stray is how far outside its day a channel may stamp a payment on that day's bill.
const stray = 10 * time.Minute

// Inspection is a file that was read whole and agrees with its own totals.
type Inspection struct {
	Bill    // all that the file itself says; MadeAt is the time of its last row
	Channel string

	statedDay           bool
	rowsByDay           map[reconcile.Day]int64
	firstPaid, lastPaid int64
	last                int64
}

// Inspect reads a file that has arrived in full.
func Inspect(ctx context.Context, name string, file original.File, zone *time.Location) (*Inspection, error) {
	in := &Inspection{Bill: Bill{Name: name, Bytes: file.Size, SHA256: file.SHA256}, rowsByDay: map[reconcile.Day]int64{}}
	var mu sync.Mutex
	summary, err := parse(ctx, name, file.Content, zone, func(record arrow.Record) error {
		mu.Lock()
		defer mu.Unlock()
		in.noteTimes(record)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := summary.Err(); err != nil {
		return nil, err
	}
	if summary.ZoneAssumed {
		return nil, fmt.Errorf("%s does not say which zone its times are in; download it with times in UTC, such as Stripe's column created_utc", name)
	}
	in.Channel, in.Format, in.Holders, in.Rows = summary.Channel, summary.Format, summary.Merchants, summary.Rows()
	in.From, in.To, in.statedDay = summary.From, summary.To, summary.Statement("").From != 0
	in.MadeAt, in.Gaps = time.Unix(in.last, 0), summary.Gaps
	in.Kind, err = kindOf(summary)
	return in, err
}

func kindOf(summary *statements.Summary) (Kind, error) {
	switch covers := summary.Covers; {
	case covers&reconcile.CoversBank != 0:
		return Bank, nil
	case covers&reconcile.CoversTrades == reconcile.CoversTrades:
		return Trade, nil
	case covers&reconcile.CoversFunds != 0:
		return Funds, nil
	}
	return "", fmt.Errorf("%s holds only payments or only refunds; download the bill that has both (ALL)", summary.File)
}

// noteTimes serves lines and movements alike: a payment has the same code in both.
func (in *Inspection) noteTimes(record arrow.Record) {
	column := func(name string) arrow.Array { return record.Column(record.Schema().FieldIndices(name)[0]) }
	kinds := column("kind").(*array.Uint8).Uint8Values()
	for i, stamp := range column("time").(*array.Timestamp).TimestampValues() {
		at := int64(stamp)
		in.last = max(in.last, at)
		in.rowsByDay[reconcile.DayOf(time.Unix(at, 0).In(beijing.Zone))]++
		if kinds[i] == uint8(reconcile.LinePayment) {
			if in.firstPaid == 0 || at < in.firstPaid {
				in.firstPaid = at
			}
			in.lastPaid = max(in.lastPaid, at)
		}
	}
}

// Day gives the day that a channel's bill states, or else that of most of its rows. It is zero if it has neither.
func (in *Inspection) Day() (day reconcile.Day) {
	if in.statedDay || reconcile.TraitsOf(in.Channel).Settles == reconcile.SettlesInOneFile {
		return in.From
	}
	for other, rows := range in.rowsByDay {
		if most := in.rowsByDay[day]; rows > most || rows == most && other < day {
			day = other
		}
	}
	return day
}

// IsOf reports whether the bill could be a merchant's. Either may leave the merchant id unknown.
func (in *Inspection) IsOf(merchant string) bool {
	return merchant == "" || len(in.Holders) == 0 || slices.Contains(in.Holders, merchant)
}

// Accept gives a channel's bill as that of one day and merchant, or says why it is not. A provider's report may be of other days too.
func (in *Inspection) Accept(account, channel, merchant string, day reconcile.Day) (Bill, error) {
	start, end := day.Start(beijing.Zone).Add(-stray).Unix(), (day + 1).Start(beijing.Zone).Add(stray).Unix()
	ofOtherDays := in.Rows > 0 && in.rowsByDay[day] == 0 || in.lastPaid != 0 && (in.firstPaid < start || in.lastPaid >= end)
	anyDays := reconcile.TraitsOf(in.Channel).Settles == reconcile.SettlesInOneFile && in.From != 0
	if anyDays {
		ofOtherDays = day < in.From || day > in.To
	} else if in.statedDay {
		ofOtherDays = in.From != day || in.To != day
	}
	switch {
	case in.Channel != channel:
		return Bill{}, fmt.Errorf("%s is a bill of %s, and the account %s is at %s", in.Name, in.Channel, account, channel)
	case !in.IsOf(merchant):
		return Bill{}, fmt.Errorf("%s is a bill of merchant %s, and the account %s is merchant %s", in.Name, strings.Join(in.Holders, ", "), account, merchant)
	case ofOtherDays && in.From == in.To:
		return Bill{}, fmt.Errorf("%s is a bill of %s, not of %s", in.Name, in.From, day)
	case ofOtherDays:
		return Bill{}, fmt.Errorf("%s is a bill of %s to %s, not of %s alone; download each day's own bill", in.Name, in.From, in.To, day)
	}
	bill := in.Bill
	if bill.Account = account; !anyDays {
		bill.From, bill.To = day, day
	} else if bill.To-bill.From >= reconcile.MaxDays {
		return Bill{}, fmt.Errorf("%s covers more than %d days; export it in parts", in.Name, reconcile.MaxDays)
	}
	return bill, nil
}
