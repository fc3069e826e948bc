package providerbill

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Adyen is the Settlement details report, of one batch or several.
var Adyen = completed(statement.Format{Name: "adyen", Channel: reconcile.ChannelAdyen, Covers: coversAll, Partial: true, Columns: adyenColumns}, openAdyen, readAdyen)

var adyenColumns = []string{"Psp Reference", "Merchant Reference", "Creation Date", "Gross Credit (GC)", "Net Debit (NC)", "Net Credit (NC)", "Batch Number"}

func openAdyen(e *table.Entry) (*table.Table, error) {
	if t, err := headerWith(e, 2, "Journal Type", "Num Txs"); t != nil || err != nil {
		return nil, cmp.Or(err, statement.NotNeeded(e, "is Adyen's aggregate report, which names no orders", "download the Settlement details report"))
	}
	return headerWith(e, 4, adyenColumns...)
}

var adyenKinds = kindsOf(map[reconcile.MovementKind]string{
	reconcile.MovementPayment:    "Settled",
	reconcile.MovementRefund:     "Refunded",
	reconcile.MovementChargeback: "Chargeback SecondChargeback ChargebackReversed SettledReversed CaptureFailed",
	reconcile.MovementPayout:     "MerchantPayout BankInstructionReturned",
	reconcile.MovementCharge:     "Fee InvoiceDeduction MiscCosts PaymentCost SettleCost",
	reconcile.MovementHold:       "Balancetransfer DepositCorrection ReserveAdjustment",
	reconcile.MovementOther:      "RefundedReversed RefundFailed ManualCorrected MerchantPayin",
})

type adyenReader struct {
	*ledger
	merchant, payment, order, method, time, kind, modification, refund, batch *table.Column
	grossCurrency, grossDebit, grossCredit, rate, currency, debit, credit     *table.Column
	fees                                                                      []*table.Column
	zones                                                                     zones

	batches map[[3]string]*adyenBatch // by merchant account, number and currency
}

type adyenBatch struct {
	line            int
	credits, debits int64
}

func readAdyen(ctx context.Context, l *ledger) error {
	t := l.table
	r := &adyenReader{
		ledger: l, batches: map[[3]string]*adyenBatch{}, zones: zones{column: t.Column("TimeZone")},
		merchant: t.Column("Merchant Account"), payment: t.Column("Psp Reference"), order: t.Column("Merchant Reference"), method: t.Column("Payment Method"),
		time: t.Column("Creation Date"), kind: t.Column("Type"), modification: t.Column("Modification Reference"), refund: t.Column("Modification Merchant Reference"),
		grossCurrency: t.Column("Gross Currency"), grossDebit: t.Column("Gross Debit (GC)"), grossCredit: t.Column("Gross Credit (GC)"), rate: t.Column("Exchange Rate"),
		currency: t.Column("Net Currency"), debit: t.Column("Net Debit (NC)"), credit: t.Column("Net Credit (NC)"), batch: t.Column("Batch Number"),
		fees: []*table.Column{t.Column("Commission (NC)"), t.Column("Markup (NC)"), t.Column("Scheme Fees (NC)"), t.Column("Interchange (NC)")},
	}
	if !slices.ContainsFunc(r.fees, (*table.Column).Found) {
		r.fees = []*table.Column{t.Column("Payment Fees (NC)")}
	}
	err := cmp.Or(t.Require("download the report again with that column", r.payment, r.order, r.time, r.kind, r.grossCurrency, r.grossDebit, r.grossCredit, r.currency, r.debit, r.credit),
		t.CheckIDs(r.payment, r.order))
	if err == nil {
		err = l.eachRow(ctx, r.take)
	}
	for _, at := range slices.SortedFunc(maps.Keys(r.batches), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
		batch := r.batches[at]
		if l.out.Checked = true; batch.credits != batch.debits {
			l.out.Unbalanced(&table.Error{File: t.Name, Line: batch.line, Problem: fmt.Sprintf("batch %s has net credits of %s and net debits of %s %s, so rows are missing or changed",
				at[1], money.Format(batch.credits, at[2]), money.Format(batch.debits, at[2]), at[2])})
		}
	}
	return err
}

func (r *adyenReader) take(rows *table.Rows) error {
	if rows.Surplus() > 0 { // a row may stop short, and its batch shows whether any is missing
		rows.CheckShape()
	}
	unit := currencyIn(rows, r.currency)
	if !rows.OK() || !rows.Filled(r.kind) {
		return nil
	}
	credit, debit := rows.OptionalNumber(r.credit, unit), rows.OptionalNumber(r.debit, unit)
	read := row{
		line: rows.Line, time: r.place(rows, &r.zones, rows.Time(r.time)), word: textIn(rows, r.kind), currency: unit.Currency,
		orderID: idIn(rows, r.order), paymentID: idIn(rows, r.payment), product: textIn(rows, r.method), text: textIn(rows, r.modification),
	}
	read.kind = adyenKinds[table.Key(read.word)]
	for _, c := range r.fees {
		read.fee += rows.OptionalNumber(c, unit)
	}
	read.gross = credit - debit + read.fee
	counted := r.readGross(rows, &read, credit-debit)
	if r.identify(rows, &read); !rows.OK() {
		return nil
	}
	if read.checkSign(); strings.HasPrefix(read.word, "Refund") && read.gross > 0 {
		r.failedRefunds.Add(read.line)
	}
	at := [3]string{string(rows.Cell(r.merchant)), string(rows.Cell(r.batch)), unit.Currency}
	batch := cmp.Or(r.batches[at], &adyenBatch{line: rows.Line})
	r.batches[at], batch.credits, batch.debits = batch, batch.credits+credit, batch.debits+debit
	r.out.Merchant(at[0])
	r.count(&counted)
	return r.deliver(&read)
}

// readGross takes the amount in the shopper's currency, and checks it against the net. It gives the row as the totals count it.
func (r *adyenReader) readGross(rows *table.Rows, read *row, net int64) row {
	if table.IsNull(rows.Cell(r.grossCredit)) && table.IsNull(rows.Cell(r.grossDebit)) {
		return *read
	}
	unit := currencyIn(rows, r.grossCurrency)
	read.buyerGross, read.buyerCurrency = rows.OptionalNumber(r.grossCredit, unit)-rows.OptionalNumber(r.grossDebit, unit), unit.Currency
	counted := *read
	switch rate, isRate := exchangeRate(textIn(rows, r.rate)); {
	case !rows.OK():
	case unit.Currency == read.currency:
		counted.gross = read.buyerGross
		r.checkNet(&counted, net)
	case isRate:
		// The rate is printed rounded, so the product may be a little off.
		if counted.gross = convert(read.buyerGross, unit.Places, rate, read.currency); abs(counted.gross-read.gross) > 1+abs(read.gross)/10_000 {
			r.checkNet(&counted, net)
		}
	}
	return counted
}

func exchangeRate(text string) (*big.Rat, bool) {
	const longest = 32
	if len(text) > longest || strings.Trim(text, "0123456789.,") != "" {
		return nil, false
	}
	rate, isNumber := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
	return rate, isNumber && rate.Sign() > 0
}

// convert gives zero for what is too large, which then fails the row's check.
func convert(amount int64, places int, rate *big.Rat, currency string) int64 {
	major, _ := new(big.Rat).SetString(fmt.Sprintf("%de-%d", amount, places))
	digits, _ := money.Digits(currency)
	minor, _ := money.Parse(major.Mul(major, rate).FloatString(digits), digits)
	return minor
}

func (r *adyenReader) identify(rows *table.Rows, read *row) {
	switch read.kind {
	case reconcile.MovementPayment:
	case reconcile.MovementPayout:
		// Its reference reads TX635094301XT batch 380, and the bank quotes the first word.
		read.ownID, _, _ = strings.Cut(read.text, " ")
		read.ownID = read.ownID[:min(len(read.ownID), table.MaxID)]
	case reconcile.MovementRefund, reconcile.MovementChargeback:
		// Where the merchant gave the refund no number, Adyen repeats the order's.
		if read.ownID = idIn(rows, r.refund); read.ownID == "" || read.ownID == read.orderID || read.ownID == "<auto>" {
			read.ownID = idIn(rows, r.modification)
		}
	default:
	}
}
