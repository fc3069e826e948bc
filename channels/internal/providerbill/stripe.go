package providerbill

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Stripe's itemized reports.
var (
	// Stripe is the report of the balance's changes, or the Dashboard's export of all activity.
	Stripe = completed(statement.Format{
		Name: "stripe-activity", Channel: reconcile.ChannelStripe, Covers: coversAll,
		Columns: []string{"balance_transaction_id", "created", "currency", "gross", "fee", "net", "reporting_category"},
	}, openStripe, readStripe)
	// StripeByPayout holds what some automatic payouts settled.
	StripeByPayout = completed(statement.Format{Name: "stripe-payout-reconciliation", Channel: reconcile.ChannelStripe, Covers: coversAll, Partial: true},
		openStripeIf(isByPayout), readStripe)
	// StripePayouts holds the payouts alone.
	StripePayouts = completed(statement.Format{Name: "stripe-payouts", Channel: reconcile.ChannelStripe, Covers: reconcile.CoversFunds, Partial: true},
		openStripeIf(listsPayouts), readStripe)
)

func openStripeIf(fits func(*table.Table) bool) func(*table.Entry) (*table.Table, error) {
	return func(e *table.Entry) (*table.Table, error) {
		t, err := openStripe(e)
		if t == nil || !fits(t) {
			return nil, err
		}
		return t, nil
	}
}

func listsPayouts(t *table.Table) bool {
	return t.Header.Index("payout_id") >= 0 && t.Header.Index("created", "created_utc") < 0
}

// isByPayout tells that report from the one of the balance's changes, which may have the same columns but only part of a
// payout's rows. The name that Stripe gave the file settles it, or else which id comes first.
func isByPayout(t *table.Table) bool {
	name, payout := table.Key(filepath.Base(t.Name)), t.Header.Index("automatic_payout_id")
	return payout >= 0 && t.Header.Index("automatic_payout_effective_at_utc", "automatic_payout_effective_at") >= 0 && !strings.Contains(name, "balancechange") &&
		(strings.Contains(name, "payoutreconciliation") || payout < t.Header.Index("balance_transaction_id"))
}

const stripeColumnsAdvice = "download the report again with the columns payment_intent_id, charge_id, source_id and payment_metadata[KEY], where KEY holds your order number"

func openStripe(e *table.Entry) (*table.Table, error) {
	t, err := e.Table(func(h table.Header) int {
		report := h.Count("balance_transaction_id", "reporting_category", "automatic_payout_id", "payout_id", "available_on", "available_on_utc")
		export := h.Count("Available On (UTC)", "Available On") * h.Count("Source", "Type")
		if report+export < 2 || h.Count("gross", "amount", "net") == 0 {
			return 0
		}
		return report + export
	})
	if t != nil || err != nil {
		return t, err
	}
	if t, err = headerWith(e, 4, "category", "description", "net_amount", "currency"); t != nil {
		return nil, statement.NotNeeded(e, "is Stripe's balance summary, with no detail", "download the itemized report")
	}
	return nil, err
}

// stripeKinds holds the reports' categories and the Dashboard's types, as table.Key gives them.
var stripeKinds = kindsOf(map[reconcile.MovementKind]string{
	reconcile.MovementPayment:    "charge payment",
	reconcile.MovementRefund:     "refund payment_refund",
	reconcile.MovementChargeback: "dispute dispute_reversal charge_failure payment_failure_refund payment_reversal",
	reconcile.MovementPayout:     "payout payout_reversal payout_cancel payout_failure",
	reconcile.MovementCharge:     "fee tax network_cost stripe_fee stripe_fx_fee tax_fee",
	reconcile.MovementConversion: "currency_conversion",
	reconcile.MovementHold: "risk_reserved_funds connect_reserved_funds reserve_transaction reserved_funds reserve_hold reserve_release " +
		"payout_minimum_balance_hold payout_minimum_balance_release payment_network_reserve_hold payment_network_reserve_release",
	reconcile.MovementOther: "refund_failure partial_capture_reversal other_adjustment adjustment topup topup_reversal transfer transfer_reversal contribution",
})

func kindsOf(words map[reconcile.MovementKind]string) map[string]reconcile.MovementKind {
	kinds := map[string]reconcile.MovementKind{}
	for kind, list := range words {
		for word := range strings.FieldsSeq(list) {
			kinds[table.Key(word)] = kind
		}
	}
	return kinds
}

// The keys of metadata that hold a number of the merchant's, the most trusted first.
var (
	orderKeys  = strings.Fields("order_id order_number order_no order_nr order_name order order_reference order_ref merchant_order_id out_trade_no bestellnummer invoice_number invoice_id")
	refundKeys = strings.Fields("refund_id refund_number refund_no out_refund_no")

	paymentInText = regexp.MustCompile(`\b(ch|py|pi)_\w+`)
)

type stripeReader struct {
	*ledger
	id, time, currency, gross, fee, net, category, description *table.Column
	source, intent, charge, method, customer                   *table.Column
	buyerGross, buyerCurrency, payout, payoutTime              *table.Column
	orders, refunds                                            []*table.Column

	listsPayouts bool            // and nothing else
	uncaptured   map[string]*row // by payment: the part of an authorisation that was given back
	payouts      map[string]*row
}

func newStripeReader(l *ledger) (*stripeReader, error) {
	t := l.table
	r := &stripeReader{
		ledger: l, uncaptured: map[string]*row{}, payouts: map[string]*row{},
		id: t.Column("balance_transaction_id", "id"), time: t.Column("created_utc", "created", "effective_at_utc", "effective_at"),
		currency: t.Column("currency"), gross: t.Column("gross", "amount"), fee: t.Column("fee"), net: t.Column("net"),
		category: t.Column("reporting_category", "type"), description: t.Column("description"),
		source: t.Column("source_id", "source", "payout_id"), intent: t.Column("payment_intent_id"), charge: t.Column("charge_id"),
		method: t.Column("payment_method_type"), customer: t.Column("customer_name"),
		buyerGross: t.Column("customer_facing_amount"), buyerCurrency: t.Column("customer_facing_currency"),
		payout: t.Column("automatic_payout_id"), payoutTime: t.Column("automatic_payout_effective_at_utc", "automatic_payout_effective_at"),
	}
	r.listsPayouts = listsPayouts(t)
	metadata := func(keys []string, patterns ...string) (found []*table.Column) {
		for _, key := range keys {
			for _, pattern := range patterns {
				if c := t.Column(strings.Replace(pattern, "KEY", key, 1)); c.Found() {
					found = append(found, c)
				}
			}
		}
		return found
	}
	r.orders = metadata(orderKeys, "payment_metadata[KEY]", "KEY (metadata)", "refund_metadata[KEY]")
	r.refunds = metadata(refundKeys, "refund_metadata[KEY]", "KEY (metadata)")
	for _, c := range slices.Concat(r.orders[:min(1, len(r.orders))], []*table.Column{r.intent, r.charge, r.source}) {
		if read := (reconcile.ColumnRead{Field: "transaction_id", Header: c.Name}); c.Found() {
			if slices.Contains(r.orders, c) {
				read.Field = "order_id"
			}
			if !slices.ContainsFunc(l.out.Columns, func(other reconcile.ColumnRead) bool { return other.Field == read.Field }) {
				l.out.Columns = append(l.out.Columns, read)
			}
		}
	}
	required := []*table.Column{r.time, r.currency, r.gross, r.fee, r.net, r.category}
	if r.buyerGross.Found() {
		required = append(required, r.buyerCurrency)
	}
	return r, cmp.Or(t.Require("download the report again with that column", required...), t.CheckIDs(r.orders...))
}

func readStripe(ctx context.Context, l *ledger) error {
	r, err := newStripeReader(l)
	if err != nil {
		return err
	}
	if !r.listsPayouts && r.orders == nil && !r.source.Found() && !r.intent.Found() && !r.charge.Found() {
		const problem = "has neither an order number nor a payment's id, so its rows cannot be matched with orders"
		if l.out.Deliver != nil {
			return l.table.Fail(problem, stripeColumnsAdvice)
		}
		l.out.Notef("%s %s; %s", l.table.Name, problem, stripeColumnsAdvice)
	}
	if err := r.findUncaptured(ctx); err != nil {
		return err
	}
	if err := l.eachRow(ctx, r.take); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(r.payouts)) {
		if payout := r.payouts[id]; payout.kind != 0 {
			err = cmp.Or(err, l.move(payout))
		}
	}
	return err
}

// findUncaptured reads ahead, since a payment that was captured in part is listed whole, with the rest in a row of its own.
func (r *stripeReader) findUncaptured(ctx context.Context) error {
	return r.eachRow(ctx, func(rows *table.Rows) error {
		if string(rows.Cell(r.category)) != "partial_capture_reversal" {
			return nil
		}
		if rest, _ := r.read(rows); rows.OK() && cmp.Or(rest.paymentID, rest.orderID) != "" {
			r.uncaptured[strings.Clone(cmp.Or(rest.paymentID, rest.orderID))] = &row{gross: rest.gross, fee: rest.fee, buyerGross: abs(rest.buyerGross)}
		}
		rows.Excuse() // the second reading reports it
		return nil
	})
}

func (r *stripeReader) take(rows *table.Rows) error {
	row, net := r.read(rows)
	if !rows.OK() {
		return nil
	}
	r.checkNet(&row, net)
	r.count(&row)
	if r.addToPayout(rows, &row); row.word == "refund_failure" {
		r.failedRefunds.Add(row.line)
	}
	switch rest := r.uncaptured[cmp.Or(row.paymentID, row.orderID)]; {
	case rest == nil:
	case row.word == "partial_capture_reversal":
		row.kind = reconcile.MovementPayment
		return r.move(&row)
	case row.kind == reconcile.MovementPayment:
		return r.deliverCaptured(row, rest)
	}
	if isTrade := row.kind == reconcile.MovementPayment || row.kind == reconcile.MovementRefund; isTrade && r.out.Deliver != nil && row.orderID+row.paymentID+row.ownID == "" {
		rows.FailRow("the row has neither an order number nor a payment's id", stripeColumnsAdvice)
		return nil
	}
	return r.deliver(&row)
}

// deliverCaptured moves the balance by the whole authorisation, and gives the order only what was captured of it.
func (r *stripeReader) deliverCaptured(whole row, rest *row) error {
	captured := whole
	captured.gross, captured.fee, captured.buyerGross = whole.gross+rest.gross, whole.fee+rest.fee, whole.buyerGross-rest.buyerGross
	whole.gross, whole.fee, whole.buyerGross = -rest.gross, -rest.fee, rest.buyerGross
	return cmp.Or(r.deliver(&captured), r.move(&whole))
}

func (r *stripeReader) read(rows *table.Rows) (_ row, net int64) {
	rows.CheckShape()
	unit := currencyIn(rows, r.currency)
	if !rows.OK() || !rows.Filled(r.category) {
		return row{}, 0
	}
	read := row{
		line: rows.Line, time: r.timeIn(rows, r.time), word: textIn(rows, r.category), currency: unit.Currency,
		gross: rows.Number(r.gross, unit), fee: rows.OptionalNumber(r.fee, unit),
		product: textIn(rows, r.method), counterparty: textIn(rows, r.customer), text: textIn(rows, r.description),
	}
	net, read.kind = rows.Number(r.net, unit), stripeKinds[table.Key(read.word)]
	if !table.IsNull(rows.Cell(r.buyerGross)) && !table.IsNull(rows.Cell(r.buyerCurrency)) {
		buyers := currencyIn(rows, r.buyerCurrency)
		read.buyerGross, read.buyerCurrency = rows.Number(r.buyerGross, buyers), buyers.Currency
	}
	r.identify(rows, &read)
	// The report of payouts gives them without their sign.
	if r.listsPayouts && read.word == "payout" && read.gross > 0 {
		isNet := net == read.gross-read.fee
		if read.gross, net = -read.gross, -net; isNet {
			net = read.gross - read.fee
		}
	}
	read.checkSign()
	return read, net
}

func (r *stripeReader) identify(rows *table.Rows, read *row) {
	for _, c := range r.orders {
		read.orderID = cmp.Or(read.orderID, idIn(rows, c))
	}
	source := idIn(rows, r.source)
	read.paymentID = cmp.Or(idIn(rows, r.intent), idIn(rows, r.charge))
	if paymentInText.MatchString(source) {
		read.paymentID = cmp.Or(read.paymentID, source)
	} else {
		read.ownID = source
	}
	// The Dashboard calls a dispute an adjustment, and names its payment only in words.
	if table.Key(read.word) == "adjustment" && (strings.HasPrefix(source, "du_") || strings.HasPrefix(source, "dp_") || strings.HasPrefix(read.text, "Chargeback")) {
		read.kind = reconcile.MovementChargeback
	}
	switch read.kind {
	case reconcile.MovementPayment:
		read.paymentID = cmp.Or(read.paymentID, read.ownID)
	case reconcile.MovementChargeback:
		read.paymentID = cmp.Or(read.paymentID, paymentInText.FindString(read.text))
	case reconcile.MovementRefund:
		for _, c := range slices.Backward(r.refunds) {
			read.ownID = cmp.Or(idIn(rows, c), read.ownID)
		}
		if read.orderID+read.paymentID != "" {
			read.ownID = cmp.Or(read.ownID, idIn(rows, r.id))
		}
	default:
	}
}

// timeIn reads a time that is in UTC if its column says so, and otherwise in the report's zone, which nothing states.
func (r *stripeReader) timeIn(rows *table.Rows, c *table.Column) int64 {
	wall, cell := rows.Time(c), textIn(rows, c)
	if strings.Contains(strings.ToLower(c.Name), "utc") || hasOffset.MatchString(cell) {
		return wall
	}
	return r.assumeZone(wall).Unix()
}

var hasOffset = regexp.MustCompile(`:\d\d(\.\d+)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)$|^\d{10}$`)

// addToPayout sums the rows that a payout settled, since that report has no row for the payout itself.
func (r *stripeReader) addToPayout(rows *table.Rows, settled *row) {
	id := idIn(rows, r.payout)
	if settled.kind == reconcile.MovementPayout && settled.gross < 0 {
		r.payouts[strings.Clone(settled.ownID)] = &row{} // it has one after all
	}
	if id == "" || !r.isBatch {
		return
	}
	if r.payouts[id] == nil {
		id = strings.Clone(id)
		r.payouts[id] = &row{line: rows.Line, time: r.timeIn(rows, r.payoutTime), kind: reconcile.MovementPayout, word: "payout", ownID: id, currency: settled.currency}
	}
	r.payouts[id].gross -= settled.gross - settled.fee
}
