package providerbill

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"golang.org/x/text/unicode/norm"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// PayPal is the Activity download or the monthly statement, in English, German, French, Spanish or Italian.
var PayPal = completed(statement.Format{
	Name: "paypal", Channel: reconcile.ChannelPayPal, Covers: coversAll,
	Columns: []string{"Date", "Time", "TimeZone", "Type", "Currency", "Gross", "Fee", "Net", "Transaction ID"},
}, openPayPal, readPayPal)

var westernGross = regexp.MustCompile(`Brut|Lordo|Avant commission`)

func openPayPal(e *table.Entry) (*table.Table, error) {
	// A spreadsheet in these countries saves Windows-1252, which would be taken for GBK.
	if head, err := e.Head(); err == nil && westernGross.Match(head[:min(len(head), 1024)]) {
		e.Legacy(charmap.Windows1252)
	}
	return e.Table(func(h table.Header) int {
		found := 0
		for _, names := range [...][]string{paypalNames.gross, paypalNames.fee, paypalNames.net, paypalNames.id, paypalNames.zone, paypalNames.reference} {
			if h.Index(names...) >= 0 {
				found++
			}
		}
		if found < 4 {
			return 0
		}
		return found
	})
}

type paypalReader struct {
	*ledger
	date, clock, kind, status, currency, gross, fee, net   *table.Column
	id, reference, invoice, custom, balance, impact, party *table.Column
	zones                                                  zones

	kinds map[string]reconcile.MovementKind // by type, as they are met
	rows  []paypalRow                       // whether one moved the balance may show only in its neighbour
}

type paypalRow struct {
	row
	net  int64
	memo bool
}

func readPayPal(ctx context.Context, l *ledger) error {
	t, n := l.table, &paypalNames
	r := &paypalReader{
		ledger: l, kinds: map[string]reconcile.MovementKind{}, date: t.Column(n.date...), clock: t.Column(n.clock...), zones: zones{column: t.Column(n.zone...)},
		kind: t.Column(n.kind...), status: t.Column(n.status...), currency: t.Column(n.currency...),
		gross: t.Column(n.gross...), fee: t.Column(n.fee...), net: t.Column(n.net...), balance: t.Column(n.balance...), impact: t.Column(n.impact...),
		id: t.Column(n.id...), reference: t.Column(n.reference...), invoice: t.Column(n.invoice...), custom: t.Column(n.custom...), party: t.Column(n.party...),
	}
	err := cmp.Or(t.Require("download the report again with that column", r.date, r.clock, r.kind, r.currency, r.gross, r.fee, r.net, r.id), t.CheckIDs(r.invoice))
	if err == nil && !r.status.Found() && t.Options().DateOrder == "" {
		err = r.settleDateOrder(ctx)
	}
	if err == nil {
		err = l.eachRow(ctx, r.take)
	}
	if err != nil {
		return err
	}
	return r.deliverAll()
}

var dayAndMonth = regexp.MustCompile(`^(\d\d?)([/.-])(\d\d?)[/.-]\d{4}$`)

// settleDateOrder uses the fact that a monthly statement is of one month: the number that never changes is the month.
func (r *paypalReader) settleDateOrder(ctx context.Context) error {
	firsts, seconds, separator := map[string]bool{}, map[string]bool{}, ""
	err := r.eachRow(ctx, func(rows *table.Rows) error {
		if match := dayAndMonth.FindStringSubmatch(string(rows.Cell(r.date))); match != nil {
			firsts[match[1]], separator, seconds[match[3]] = true, match[2], true
		}
		return nil
	})
	switch {
	case len(firsts) > 1 && len(seconds) == 1:
		r.date.Layout = "2" + separator + "1" + separator + "2006"
	case len(seconds) > 1 && len(firsts) == 1:
		r.date.Layout = "1" + separator + "2" + separator + "2006"
	}
	return err
}

var plainID = regexp.MustCompile(`^[\w#/.-]{1,64}$`)

func (r *paypalReader) take(rows *table.Rows) error {
	rows.CheckShape()
	word, impact := strings.Join(strings.Fields(norm.NFC.String(string(rows.Cell(r.kind)))), " "), table.Key(textIn(rows, r.impact))
	hasAmount := func(c *table.Column) bool { return bytes.ContainsAny(rows.Cell(c), "0123456789") }
	// The items of a cart repeat their payment, and the older download writes ... for no amount.
	if !rows.OK() || paypalItem.MatchString(word) || string(rows.Cell(r.gross)) == "..." {
		r.rows = append(r.rows, paypalRow{row: row{line: rows.Line}, memo: true})
		return nil
	}
	unit := currencyIn(rows, r.currency)
	if !rows.OK() || !rows.Filled(r.kind) {
		return nil
	}
	read := paypalRow{row: row{
		line: rows.Line, time: r.timeIn(rows), word: word, kind: r.kindOf(word), currency: unit.Currency, gross: rows.Number(r.gross, unit),
		orderID: string(rows.OptionalID(r.invoice)), counterparty: string(rows.Cell(r.party)),
	}}
	if read.net = read.gross; hasAmount(r.fee) {
		read.fee = -rows.Number(r.fee, unit)
	}
	if read.net -= read.fee; hasAmount(r.net) {
		read.net = rows.Number(r.net, unit)
	}
	if read.hasBalance = hasAmount(r.balance); read.hasBalance {
		read.balance = rows.Number(r.balance, unit)
	}
	if custom := textIn(rows, r.custom); read.orderID == "" && plainID.MatchString(custom) && !table.IsNull([]byte(custom)) {
		read.orderID = strings.Clone(custom)
	}
	read.checkSign()
	read.identify(string(rows.ID(r.id)), string(rows.OptionalID(r.reference)))
	switch status := textIn(rows, r.status); {
	case impact != "":
		read.memo = paypalMemo.MatchString(impact)
	case !read.hasBalance:
		read.memo = paypalPromise.MatchString(word) || paypalFailed.MatchString(status) || read.kind == reconcile.MovementPayment && paypalPending.MatchString(status)
	default:
		read.memo = paypalPromise.MatchString(word) && read.kind != reconcile.MovementHold
	}
	r.rows = append(r.rows, read)
	return nil
}

func (r *paypalReader) kindOf(word string) reconcile.MovementKind {
	kind, met := r.kinds[word]
	if !met {
		kind = paypalKind(word)
		r.kinds[word] = kind
	}
	return kind
}

func (r *row) identify(own, reference string) {
	switch r.kind {
	case reconcile.MovementPayment:
		r.paymentID = own
	case reconcile.MovementRefund, reconcile.MovementChargeback:
		r.paymentID, r.ownID = reference, own
	default:
		r.ownID = own
	}
}

func (r *paypalReader) timeIn(rows *table.Rows) int64 {
	const secondsPerDay = 24 * 60 * 60
	midnight := rows.Time(r.date) / secondsPerDay * secondsPerDay
	seconds, isClock := statement.ParseClock(textIn(rows, r.clock))
	if !isClock {
		rows.Fail(r.clock, "is not a time of day such as 09:05:01", statement.Again)
	}
	return r.place(rows, &r.zones, midnight+int64(seconds))
}

// deliverAll goes through the rows oldest first, and leaves out those that moved nothing.
func (r *paypalReader) deliverAll() error {
	if r.isNewestFirst() {
		slices.Reverse(r.rows)
	}
	var memos statement.LeftOut
	running, last := map[string]*statement.Running{}, map[string]int64{}
	for i := range r.rows {
		row := &r.rows[i]
		before, known := last[row.currency]
		if row.memo || !r.impact.Found() && row.hasBalance && known && row.balance == before && row.net != 0 {
			memos.Add(row.line)
			continue
		}
		if running[row.currency] == nil {
			running[row.currency] = &statement.Running{}
		}
		if row.hasBalance {
			last[row.currency] = row.balance
		}
		running[row.currency].Add(&reconcile.Movement{Amount: row.net, Balance: row.balance, HasBalance: row.hasBalance, Time: row.time, Row: int64(row.line)})
		r.checkNet(&row.row, row.net)
		r.count(&row.row)
		if err := r.deliver(&row.row); err != nil {
			return err
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(running)) {
		running[currency].Check(r.out, r.table.Name, currency)
	}
	memos.Note(r.out, r.table.Name, "rows that moved no money, such as authorisations and the items of a cart")
	return nil
}

// isNewestFirst goes by neighbours, since a statement starts again for each currency.
func (r *paypalReader) isNewestFirst() bool {
	later := 0
	for i := 1; i < len(r.rows); i++ {
		if a, b := &r.rows[i-1], &r.rows[i]; a.time != 0 && b.time != 0 && a.currency == b.currency {
			later += cmp.Compare(b.time, a.time)
		}
	}
	return later < 0
}
