package reconcile

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func fundsRowOf(kind MovementKind, word string, amount, when int64) Movement {
	return Movement{Kind: kind, Type: word, Currency: "CNY", Amount: amount, Time: when}
}

// stepsOf words the steps, and checks that they add up to each purse's other movements.
func stepsOf(t *testing.T, r *Result) string {
	t.Helper()
	var words []string
	sums := map[purse]int64{}
	for _, step := range r.FundsSteps {
		words = append(words, fmt.Sprintf("%s %s%+d", step.Currency, step.Class, step.Amount))
		sums[purse{step.Account, step.Currency}] += step.Amount
	}
	for _, s := range r.Settlements {
		equal(t, sums[purse{s.Account, s.Currency}], s.Other)
		equal(t, s.Opening+s.Trades+s.Other-s.PaidOut+s.Breaks, s.Closing)
	}
	return strings.Join(words, ", ")
}

func TestMoneyThatLeavesUnexplained(t *testing.T) {
	in := inputs{funds: []Movement{
		fundsRowOf(MovementOther, "商家转账", -300, noon), fundsRowOf(MovementOther, "商家转账", -400, noon+1), fundsRowOf(MovementOther, "分账", -50, noon),
		fundsRowOf(MovementOther, "充值", 900, noon), fundsRowOf(MovementCharge, "提现手续费", -1, noon), fundsRowOf(MovementHold, "冻结", -7, noon),
	}}
	options := defaults()
	options.ExpectFunds = []string{"分账"}
	result := mustRun(t, options, in)
	equal(t, outcome(result), "FUNDS_UNEXPLAINED")
	f := result.Findings[0]
	equal(t, fmt.Sprintln(f.Type, f.Amount, len(f.Rows)), "商家转账 700 2\n")
	equal(t, stepsOf(t, result), "CNY FUNDS_UNEXPLAINED-700, CNY charges-1, CNY expected_funds-50, CNY holds-7, CNY other_in+900")

	later := next(t, options, result)
	equal(t, len(mustRun(t, later, inputs{}).Open[0].Rows), 2)
	later.Decisions = []Decision{{Key: f.Key, Action: Accept, Reason: "wages", By: "Li"}}
	equal(t, len(mustRun(t, later, inputs{}).Open), 0)
	later.Decisions, later.ExpectFunds = nil, []string{"商家转账"}
	equal(t, outcome(mustRun(t, later, inputs{})), "cleared:FUNDS_UNEXPLAINED")
}

func TestADayWithNoFundFlowBetweenTwoIsIncomplete(t *testing.T) {
	first := mustRun(t, defaults(), inputs{funds: []Movement{moved(MovementOther, "", 5, 105, noon)}})
	second := mustRun(t, next(t, defaults(), first), inputs{})
	third := mustRun(t, next(t, defaults(), second), inputs{funds: []Movement{moved(MovementOther, "", 5, 110, at(2, "12:00:00"))}})
	equal(t, second.Complete(), true)
	equal(t, outcome(third), "")
	equal(t, third.Complete(), false)
	equal(t, fmt.Sprint(third.Warnings[0].Code, third.Warnings[0].Day), fmt.Sprint(WarnFundsGap, firstDay+1))
}

func TestTheTradesOfADayWithNoFundFlowAreNoBreakInTheBalance(t *testing.T) {
	first := mustRun(t, defaults(), inputs{funds: []Movement{moved(MovementOther, "", 5, 105, noon)}})
	second := mustRun(t, next(t, defaults(), first), inputs{orders: []Order{paid(at(1, "12:00:00"))}, lines: []Line{charge("T1", at(1, "12:00:00"))}})
	third := mustRun(t, next(t, defaults(), second), inputs{funds: []Movement{moved(MovementOther, "", 5, 10110, at(2, "12:00:00"))}})
	equal(t, outcome(third), "")
	equal(t, third.Complete(), false)
}

func TestAPayoutWaitsOutTheNationalDay(t *testing.T) {
	const september30, october12 = 200, 212
	play(t, []scenario{{name: "2026", options: func(o *Options) { o.Day += september30 }, days: []day{
		on("waits:in_transit", inputs{funds: []Movement{moved(MovementPayout, "", -5000, 0, at(september30, "12:00:00"))}, bank: []Movement{}}),
		{inputs: inputs{bank: []Movement{}}, want: "waits:in_transit", times: october12 - september30 - 1},
		on("PAYOUT_MISSING", inputs{bank: []Movement{}}),
	}}})
}

func TestFeesBilledByTheMonth(t *testing.T) {
	whole := func(transaction string, amount, when int64) Movement {
		return Movement{Kind: MovementPayment, TransactionID: transaction, Currency: "CNY", Amount: amount, Time: when}
	}
	back := with(payback("R1", 5000, at(1, "12:00:00")), func(l *Line) { l.Fee = -30 })
	refunded := inputs{lines: []Line{back}, funds: []Movement{with(whole("T1", -5000, back.Time), func(m *Movement) { m.Kind = MovementRefund })}}
	sold := inputs{lines: []Line{charge("T1", noon), charge("T2", noon)}, funds: []Movement{whole("T1", 10000, noon), whole("T2", 10000, noon)}}
	bill := func(amount int64) inputs {
		return inputs{funds: []Movement{fundsRowOf(MovementFee, "", -amount, at(2, "12:00:00"))}}
	}
	play(t, []scenario{
		{name: "the bill takes what is owed", options: noBooks, days: []day{on("", sold), on("", refunded), on("", bill(90))}},
		{name: "and no more", options: noBooks, days: []day{on("", sold), on("", refunded), on("FUNDS_UNKNOWN", bill(91))}},
		{name: "a fee that does not come back, where none is owed", options: noBooks, days: []day{quiet(1, ""), on("FUNDS_AMOUNT_MISMATCH", refunded)}},
	})
	options := defaults()
	noBooks(&options)
	equal(t, mustRun(t, options, sold).Settlements[0].FeesPayable, 120)
}

func TestAnAccountKeepsItsOwnDayInAnyBusinessZone(t *testing.T) {
	in := func(hours int) func(*Options) { return func(o *Options) { o.Zone = time.FixedZone("", hours*60*60) } }
	early, late := at(1, "03:00:00"), at(0, "23:00:00")
	other := with(charge("T2", noon), func(l *Line) { l.OrderID = "B" })
	order := with(paid(noon), func(o *Order) { o.OrderID, o.TransactionID = "B", "T2" })
	play(t, []scenario{
		{name: "Berlin's evening is on tomorrow's bill", options: in(1), days: []day{
			on("waits:cut_off", inputs{orders: []Order{paid(early), order}, lines: []Line{other}, undated: true}),
			on("", inputs{lines: []Line{charge("T1", early)}, undated: true}),
		}},
		{name: "and is missed if it is not", options: in(1), days: []day{
			on("waits:cut_off", inputs{orders: []Order{paid(early)}}),
			on("PAYMENT_MISSING", inputs{}),
		}},
		{name: "Beijing's evening is in Sydney's next export", options: in(11), days: []day{
			on("waits:cut_off", inputs{lines: []Line{charge("T1", late)}}),
			on("", inputs{orders: []Order{paid(late)}}),
		}},
	})
}

func TestChargebacks(t *testing.T) {
	dispute := func(id, own string, amount, when int64) Movement {
		return Movement{Kind: MovementChargeback, TransactionID: id, Reference: own, Currency: "CNY", Amount: amount, Time: when}
	}
	taken := on("CHARGEBACK", inputs{funds: []Movement{dispute("T1", "D1", -10000, noon)}})
	play(t, []scenario{
		{name: "a reversal clears it", days: []day{taken, on("", inputs{funds: []Movement{}}),
			on("cleared:CHARGEBACK", inputs{funds: []Movement{dispute("T1", "", 10000, at(2, "12:00:00"))}}),
			on("CHARGEBACK", inputs{funds: []Movement{dispute("T1", "D2", -10000, at(3, "12:00:00"))}}),
		}},
		{name: "also one that names the chargeback", days: []day{taken, on("cleared:CHARGEBACK", inputs{funds: []Movement{dispute("D1", "", 10000, at(1, "12:00:00"))}})}},
		{name: "not a part, nor another payment's", days: []day{taken,
			on("", inputs{funds: []Movement{dispute("T1", "", 4000, at(1, "12:00:00")), dispute("T2", "", 6000, at(1, "12:00:00"))}}),
		}},
	})
}

func TestAConvertedPaymentClosesInBothCurrencies(t *testing.T) {
	e, err := New(defaults())
	must(t, err)
	defer func() { must(t, e.Close()) }()
	order := with(paid(noon), func(o *Order) { o.Account, o.Currency = "acme", "USD" })
	line := with(charge("T1", noon), func(l *Line) { l.Currency, l.Fee, l.FeeBase = "USD", 0, 0 })
	row := Movement{Kind: MovementPayment, TransactionID: "T1", Currency: "EUR", Amount: 8900, Charges: 300, Instructed: 10000, InstructedCurrency: "USD", Time: noon}
	feed := e.NewFeed()
	feed.Describe(Statement{Channel: "acme", Covers: CoversTrades | CoversFunds, Traits: &Traits{Settles: SettlesInOneFile}})
	must(t, send(&OrderBatch{}, "orders", []Order{order}, e.AddBooks))
	must(t, send(&LineBatch{}, "acme", []Line{line}, feed.Add))
	must(t, send(&MovementBatch{}, "acme", []Movement{row}, feed.Add))
	result, err := e.Finish(t.Context())
	must(t, err)
	equal(t, outcome(result), "")
	equal(t, stepsOf(t, result), "EUR conversion+9200, USD conversion-10000")
	equal(t, result.Settlements[0], Settlement{Account: "acme", Currency: "EUR", Fees: 300, Net: -300, HasFunds: true, Trades: -300, Other: 9200, Closing: 8900})
	equal(t, result.Settlements[1], Settlement{Account: "acme", Currency: "USD", Payments: 10000, Net: 10000, HasFunds: true, Trades: 10000, Other: -10000})
}

func TestAnAdviceAndItsStatementPayAnOrderOnce(t *testing.T) {
	e, err := New(defaults())
	must(t, err)
	defer func() { must(t, e.Close()) }()
	order := with(paid(noon), func(o *Order) { o.OrderID, o.Account, o.TransactionID = "SO1700", "bank", "" })
	must(t, send(&OrderBatch{}, "orders", []Order{order}, e.AddBooks))
	for text, partial := range map[string]bool{"SO1700": false, "order SO1700": true} {
		feed := e.NewFeed()
		feed.Describe(Statement{Name: text, Channel: ChannelBank, Covers: CoversBank, Partial: partial})
		must(t, send(&MovementBatch{}, text, []Movement{credit(0, 10000, "", text)}, feed.Add))
	}
	result, err := e.Finish(t.Context())
	must(t, err)
	equal(t, outcome(result), "")
	equal(t, result.Counts.MatchedPayments, 1)
}
