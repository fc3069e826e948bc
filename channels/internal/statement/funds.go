package statement

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// FundFlow takes the rows of one entry of a Chinese channel's fund-flow bill.
type FundFlow struct {
	Total Total // of this entry alone

	entry     *table.Entry
	out       *Output
	movements *arrowstream.Stream[reconcile.Movement]
	daily     bool
	days      map[reconcile.Day]*Running
}

// FundFlow starts an entry. If daily, the running balance is checked only within each day: a footer vouches
// for the rows, and a break between two days is then a finding, as it is when each day has a bill of its own.
func (o *Output) FundFlow(e *table.Entry, daily bool) *FundFlow {
	return &FundFlow{Total: Total{Currency: "CNY"}, entry: e, out: o, movements: o.Movements(e), daily: daily, days: map[reconcile.Day]*Running{}}
}

// Append takes a row in yuan that has a balance. Outward says which side a row of no amount counts on.
func (f *FundFlow) Append(m *reconcile.Movement, outward bool) error {
	m.Currency, m.HasBalance = f.Total.Currency, true
	if outward {
		f.Total.Out.Add(-m.Amount)
	} else {
		f.Total.In.Add(m.Amount)
	}
	if m.Kind == reconcile.MovementFee {
		f.Total.Fees.Add(-m.Amount)
	}
	var day reconcile.Day
	if f.daily {
		day = reconcile.DayOf(time.Unix(m.Time, 0).In(beijing.Zone))
	}
	if f.days[day] == nil {
		f.days[day] = &Running{}
	}
	f.days[day].Add(m)
	f.out.Span.Add(m.Time)
	return f.movements.Append(m)
}

// Finish follows the last row.
func (f *FundFlow) Finish() error {
	f.out.Merge(&Output{Totals: []*Total{&f.Total}})
	for _, day := range slices.Sorted(maps.Keys(f.days)) {
		f.days[day].Check(f.out, f.entry.Name, f.Total.Currency)
	}
	return f.movements.Flush()
}

var (
	payoutWords   = regexp.MustCompile(`提现|结算到|[转到]银行卡|转账到卡|^(自动)?结算$`)
	returnedWords = regexp.MustCompile(`退[票回汇款]|失败`)
	chargeWords   = regexp.MustCompile(`提现|转账|付款到|企业付款|代发|分账|红包|充值`)
	holdWords     = regexp.MustCompile(`^(资金|余额|交易|保证金)?(冻结|解冻)$|^保证金(缴纳|缴存|退回|退还)?$`)
)

// IsOwnCharge reports whether the words beside a fee name some other service than a trade.
func IsOwnCharge(words string) bool { return words != "" && chargeWords.MatchString(words) }

// IsHold reports whether a row's type names money that is frozen or pledged, and is still the merchant's.
func IsHold(kind string) bool { return holdWords.MatchString(kind) }

// IsPayout reports whether a row's type names money sent to the bank, or such money coming back.
func IsPayout(kind string, outward bool) bool {
	return payoutWords.MatchString(kind) && !strings.Contains(kind, "费") && (outward || returnedWords.MatchString(kind) || kind == "提现")
}

// RecogniseBill makes a format's Recognise from what finds the headers of its detail and of its summary.
func RecogniseBill(detail, summary func(*table.Entry) (*table.Table, error)) func(*table.Entry) (Role, error) {
	return func(e *table.Entry) (Role, error) {
		if t, err := detail(e); t != nil || err != nil {
			return Detail, err
		}
		if t, err := summary(e); t == nil {
			return Foreign, err
		}
		return Summary, nil
	}
}
