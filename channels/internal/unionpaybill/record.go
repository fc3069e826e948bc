package unionpaybill

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// field is a place in a ZM record, in bytes. One space stands on either side of it.
type field struct {
	name          string
	offset, width int
}

var (
	timeField     = field{"交易传输时间", 35, 10}
	amountField   = field{"交易金额", 66, 12}
	queryField    = field{"查询流水号", 87, 21}
	orderField    = field{"商户订单号", 112, 32}
	feeField      = field{"商户手续费", 166, 13}
	settledField  = field{"结算金额", 180, 13}
	typeField     = field{"交易类型", 215, 2}
	productField  = field{"业务类型", 221, 6}
	originalField = field{"原交易查询流水号", 271, 21}
	merchantField = field{"商户代码", 293, 15}
)

// A record has 607 bytes or so. An editor may strip the blanks at its end, but not 清算净额, which ends here.
const (
	shortestRecord = 387
	longestRecord  = 2*shortestRecord - 1
)

// tradeType is what a 交易类型 does: which line it makes, if any, and which way the money goes.
type tradeType struct {
	kind      reconcile.LineKind
	direction int64 // 1 to the merchant, -1 from it, 0 for neither
}

var tradeTypes = map[string]tradeType{
	"01": {reconcile.LinePayment, 1},
	"03": {reconcile.LinePayment, 1}, // a pre-authorisation completed
	"11": {reconcile.LinePayment, 1}, // a collection
	"04": {reconcile.LineRefund, -1},
	"31": {reconcile.LineRevoked, -1},
	"33": {reconcile.LineRevoked, -1}, // of a completion
	"12": {direction: -1},             // a pay-out
	"02": {},                          // a pre-authorisation
	"32": {},                          // and its void
}

// trade is a record that has been read. Its ids last only as long as the record's text.
type trade struct {
	reconcile.Line
	direction int64
	settled   int64 // after the fee; positive to the merchant
	merchant  string
}

// record is a line of a ZM file, and the first fault found in it.
type record struct {
	text  []byte
	fault *table.Error
}

func (r *record) parse(day reconcile.Day) trade {
	if n := len(r.text); n < shortestRecord || n > longestRecord {
		r.fault = &table.Error{Problem: fmt.Sprintf("the line has %d bytes, and a ZM record has 607: it is cut short, or the file's line ends are not LF or CRLF", n), Advice: statement.Again}
		return trade{}
	}
	of, known := tradeTypes[r.cell(typeField)]
	t := trade{direction: of.direction, settled: r.signed(settledField), merchant: string(r.bytes(merchantField))}
	t.Kind, t.Currency, t.Amount, t.Fee = of.kind, "CNY", r.digits(amountField, r.cell(amountField)), -r.signed(feeField)
	t.FeeBase = (t.settled + t.Fee) * t.direction
	if product := r.cell(productField); utf8.ValidString(product) {
		t.Product = product
	}
	at, err := statement.ParseYearless("0102150405", r.cell(timeField), day.Start(beijing.Zone).Add(12*time.Hour))
	t.Time = at.Unix()
	switch {
	case err != nil:
		r.fail(timeField, "is not a time such as 0314090501")
	case !known:
		r.fail(typeField, "is not a known kind of trade, so it cannot be taken for a payment or a refund")
	case t.FeeBase < 0 || t.direction == 0 && t.settled+t.Fee != 0:
		r.fail(settledField, "goes the wrong way for 交易类型 "+r.cell(typeField))
	case t.Kind == reconcile.LinePayment:
		t.OrderID, t.TransactionID = r.id(orderField), r.id(queryField)
	case t.Kind != 0:
		// A refund or void has a number of its own, and names its payment only by UnionPay's id.
		t.RefundID, t.TransactionID = r.id(orderField), r.cell(originalField)
	}
	return t
}

func (r *record) bytes(f field) []byte {
	if r.text[f.offset-1] != ' ' || r.text[f.offset+f.width] != ' ' {
		r.fail(f, "is not in its place: the record's fields have shifted")
	}
	return bytes.TrimSpace(r.text[f.offset : f.offset+f.width])
}

func (r *record) cell(f field) string { return arrowstream.View(r.bytes(f)) }

func (r *record) id(f field) string {
	id := r.cell(f)
	if id == "" || !utf8.ValidString(id) {
		r.fail(f, "is not an id")
	}
	return id
}

func (r *record) digits(f field, text string) int64 {
	fen, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		r.fail(f, "is not an amount in fen")
	}
	return int64(fen)
}

// signed reads an amount after C, which is paid to the merchant, or D, which is taken. Zero has no sign.
func (r *record) signed(f field) int64 {
	switch text := r.cell(f); {
	case text == "":
	case text[0] == 'C':
		return r.digits(f, text[1:])
	case text[0] == 'D':
		return -r.digits(f, text[1:])
	case r.digits(f, text) != 0:
		r.fail(f, "has no sign, C or D")
	}
	return 0
}

func (r *record) fail(f field, problem string) {
	if r.fault == nil {
		r.fault = &table.Error{Column: f.name, Value: string(r.text[f.offset : f.offset+f.width]), Problem: problem, Advice: statement.Again}
	}
}
