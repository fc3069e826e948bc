package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
)

var (
	inBeijing = time.FixedZone("CST", 8*60*60)
	firstDay  = DayOf(time.Date(2026, 3, 14, 0, 0, 0, 0, inBeijing))
)

// at gives a time of day, the given number of days after the first.
func at(days int, clock string) int64 {
	t, err := time.Parse(time.TimeOnly, clock)
	if err != nil {
		panic(err)
	}
	return firstDay.Start(inBeijing).Unix() + int64(days*86400+t.Hour()*3600+t.Minute()*60+t.Second())
}

var noon = at(0, "12:00:00")

// Rows of the order A, for 100.00 through wechat by the transaction T1, unless they say otherwise.

func paid(when int64) Order {
	return Order{OrderID: "A", TransactionID: "T1", Account: "wechat", Currency: "CNY", Amount: 10000, PaidAt: when, Status: OrderPaid}
}

func unpaid(status OrderStatus) Order {
	return Order{OrderID: "A", Account: "wechat", Currency: "CNY", Amount: 10000, Status: status}
}

func charge(transaction string, when int64) Line {
	return Line{OrderID: "A", TransactionID: transaction, Currency: "CNY", Amount: 10000, FeeBase: 10000, Fee: 60, Time: when, Kind: LinePayment}
}

func refund(id, transaction string, amount int64, status RefundStatus, when int64) Refund {
	return Refund{OrderID: "A", RefundID: id, TransactionID: transaction, Account: "wechat", Amount: amount, Status: status, RefundedAt: when}
}

func payback(id string, amount, when int64) Line {
	return Line{OrderID: "A", TransactionID: "T1", RefundID: id, Currency: "CNY", Amount: amount, FeeBase: amount, Time: when, Kind: LineRefund}
}

func flow(kind FlowKind, quantity int64) Flow {
	return Flow{OrderID: "A", SKU: "TEA", Kind: kind, Quantity: quantity}
}

// with gives a changed copy.
func with[Row any](row Row, change func(*Row)) Row {
	change(&row)
	return row
}

// inputs are one run's. Every table and the wechat statement are given unless they say otherwise.
type inputs struct {
	orders  []Order
	items   []Item
	refunds []Refund
	flows   []Flow
	lines   []Line            // wechat's
	others  map[string][]Line // by account, which is also the channel
	funds   []Movement        // wechat's fund flow, if not nil
	bank    []Movement        // a bank statement, if not nil

	layout   OrderLayout // of the orders
	covers   Coverage    // of wechat's statement
	noWeChat bool
	undated  bool // the statements do not state their days
}

func send[Row any](batch Batch[Row], file string, rows []Row, add func(arrow.Record) error) error {
	for chunk := range slices.Chunk(rows, 1000) {
		batch.Reset()
		for i := range chunk {
			batch.Append(&chunk[i])
		}
		if err := add(batch.Record(file)); err != nil {
			return err
		}
	}
	return nil
}

func (in inputs) feed(e *Engine, options Options) error {
	describe := func(account, name string, covers Coverage) *Feed {
		feed, s := e.NewFeed(), Statement{Name: name, Channel: account, Covers: covers}
		if !in.undated {
			s.From, s.To = options.Day, cmp.Or(options.LastDay, options.Day)
		}
		feed.Describe(s)
		return feed
	}
	e.DescribeOrders("orders.csv", in.layout)
	errs := []error{
		send(&OrderBatch{}, "orders.csv", in.orders, e.AddBooks), send(&ItemBatch{}, "items.csv", in.items, e.AddBooks),
		send(&RefundBatch{}, "refunds.csv", in.refunds, e.AddBooks), send(&FlowBatch{}, "stock.csv", in.flows, e.AddBooks),
	}
	if !in.noWeChat {
		errs = append(errs, send(&LineBatch{}, "wechat.csv", in.lines, describe("wechat", "wechat.csv", cmp.Or(in.covers, CoversTrades)).Add))
	}
	for _, account := range slices.Sorted(maps.Keys(in.others)) {
		errs = append(errs, send(&LineBatch{}, account+".csv", in.others[account], describe(account, account+".csv", CoversTrades).Add))
	}
	if in.funds != nil {
		errs = append(errs, send(&MovementBatch{}, "funds.csv", in.funds, describe("wechat", "funds.csv", CoversFunds).Add))
	}
	if in.bank != nil {
		errs = append(errs, send(&MovementBatch{}, "bank.csv", in.bank, describe("bank", "bank.csv", CoversBank).Add))
	}
	return cmp.Or(errs...)
}

func defaults() Options {
	return Options{
		Day: firstDay, Zone: inBeijing, Workers: 1, FeeRates: map[string]Rate{"wechat": 6000},
		Books: Books{Orders: true, Items: true, Refunds: true, Stock: true, AllRefunds: true},
	}
}

func tryRun(t testing.TB, options Options, in inputs) (*Result, error) {
	t.Helper()
	e, err := New(options)
	if err != nil {
		return nil, err
	}
	defer func() { must(t, e.Close()) }()
	if err := in.feed(e, options); err != nil {
		return nil, err
	}
	return e.Finish(t.Context())
}

func mustRun(t testing.TB, options Options, in inputs) *Result {
	t.Helper()
	result, err := tryRun(t, options, in)
	must(t, err)
	for _, b := range result.Bridges {
		sum := b.Books.Amount
		for _, step := range b.Steps {
			sum += step.Amount
		}
		if sum != b.Statement.Amount {
			t.Fatalf("the bridge does not close: %+v", b)
		}
	}
	return result
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func carryFile(t testing.TB, carry *Carry) string {
	t.Helper()
	var file strings.Builder
	must(t, carry.Write(&file))
	return file.String()
}

// next gives the options of the day after a result, with its carry as a file would bring it.
func next(t testing.TB, options Options, result *Result) Options {
	t.Helper()
	var err error
	options.Day = result.To + 1
	options.Carry, err = ReadCarry(strings.NewReader(carryFile(t, result.Carry)))
	must(t, err)
	return options
}

// outcome words a result: each new finding, then what waits, was cleared and was set aside.
func outcome(r *Result) string {
	var words []string
	for _, f := range r.Findings {
		words = append(words, string(f.Kind))
	}
	for _, w := range r.Waiting {
		words = append(words, "waits:"+string(w.Reason))
	}
	for _, f := range r.Cleared {
		words = append(words, "cleared:"+string(f.Kind))
	}
	for _, f := range r.SetAside {
		words = append(words, "set_aside:"+string(f.Kind))
	}
	return strings.Join(words, " ")
}

// day is one day of a scenario, and its outcome. It may repeat.
type day struct {
	inputs
	want  string
	times int
}

type scenario struct {
	name    string
	days    []day
	options func(*Options)
}

func on(want string, in inputs) day { return day{inputs: in, want: want} }

func quiet(times int, want string) day { return day{want: want, times: times} }

func play(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			options := defaults()
			if s.options != nil {
				s.options(&options)
			}
			for _, d := range s.days {
				for range max(1, d.times) {
					result := mustRun(t, options, d.inputs)
					if got := outcome(result); got != d.want {
						t.Fatalf("day %d: got %q, want %q", options.Day-firstDay, got, d.want)
					}
					options = next(t, options, result)
				}
			}
		})
	}
}

func bridgeOf(r *Result, account string, leg Leg) string {
	for _, b := range r.Bridges {
		if b.Account == account && b.Leg == leg {
			text := fmt.Sprint(b.Books.Amount)
			for _, step := range b.Steps {
				text += fmt.Sprintf(" %s%+d", step.Class, step.Amount)
			}
			return fmt.Sprint(text, " = ", b.Statement.Amount)
		}
	}
	return "none"
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func failsWith(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
