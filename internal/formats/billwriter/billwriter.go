// Package billwriter writes WeChat Pay's and Alipay's bills byte for byte as the channels lay them out.
// The sandbox and the generator of test days use it. Rows are streamed, and amounts are in fen.
package billwriter

import (
	"bufio"
	"strconv"
	"time"

	"github.com/reconctl/reconctl/internal/base/beijing"
)

// A Merchant is the account that a bill is issued to.
type Merchant struct {
	ID    string // WeChat Pay's mchid, or Alipay's seller id
	AppID string // WeChat Pay only
}

// TradeKind says what a row of a trade bill records.
type TradeKind int

// The kinds of row in a trade bill. Only WeChat Pay has the last two.
const (
	Payment TradeKind = iota
	Refund
	FailedRefund
	Revoked
)

// A Trade is one row of a trade bill. Its amounts are never negative: the writer gives them the channel's signs.
type Trade struct {
	Kind            TradeKind
	At              time.Time
	OrderID         string
	TransactionID   string
	RefundID        string // the merchant's number for a refund
	ChannelRefundID string // WeChat Pay's number for it
	Description     string
	Amount          int64 // gross
	Discount        int64 // the part of Amount that the merchant gave away, and is not paid
	Fee             int64 // charged on a payment, returned on a refund
}

// Settled is what the trade moves before its fee.
func (t Trade) Settled() int64 { return t.Amount - t.Discount }

// MovementKind says why a balance changed.
type MovementKind int

// The kinds of row in a fund-flow bill.
const (
	PaymentIn MovementKind = iota
	FeeOut
	RefundOut
	FeeReturned
	Withdrawal
	Transfer // money moved for any other reason
)

// A Movement is one row of a fund-flow bill.
type Movement struct {
	Kind            MovementKind
	At              time.Time
	ID              string // unique in the account
	OrderID         string
	TransactionID   string
	RefundID        string
	ChannelRefundID string
	Amount          int64 // negative when money leaves
	FeeIncluded     int64 // the returned fee that a WeChat Pay refund is net of
	Unexplained     int64 // a planted fault: the balance jumps by this much before the row
}

// A Writer takes the rows of one bill. Close writes the footer and reports any error met on the way;
// it does not close the underlying writer.
type Writer[Row any] interface {
	Write(Row)
	Close() error
}

// line builds one row of text, reusing its buffer.
type line struct {
	out    *bufio.Writer
	prefix string // what starts every cell
	cells  int
	bytes  []byte
}

func (l *line) cell() {
	if l.cells > 0 {
		l.bytes = append(l.bytes, ',')
	}
	l.cells++
	l.bytes = append(l.bytes, l.prefix...)
}

func (l *line) text(values ...string) *line {
	for _, value := range values {
		l.cell()
		l.bytes = append(l.bytes, value...)
	}
	return l
}

// suffix extends the last cell.
func (l *line) suffix(value string) *line {
	l.bytes = append(l.bytes, value...)
	return l
}

// padded writes cells that end in a tab, which keeps a spreadsheet from reading them as numbers.
func (l *line) padded(values ...string) *line {
	for _, value := range values {
		l.text(value).suffix("\t")
	}
	return l
}

func (l *line) yuan(amounts ...int64) *line {
	for _, fen := range amounts {
		l.cell()
		l.bytes = AppendYuan(l.bytes, fen)
	}
	return l
}

func (l *line) count(n int64) *line { return l.text(strconv.FormatInt(n, 10)) }

func (l *line) time(at time.Time) *line {
	l.cell()
	l.bytes = AppendTime(l.bytes, at)
	return l
}

// end writes the row. A bufio.Writer keeps its first error for Flush.
func (l *line) end() {
	l.bytes = append(l.bytes, '\r', '\n')
	_, _ = l.out.Write(l.bytes)
	l.bytes, l.cells = l.bytes[:0], 0
}

// AppendYuan appends fen as a decimal with two places.
func AppendYuan(text []byte, fen int64) []byte {
	if fen < 0 {
		text, fen = append(text, '-'), -fen
	}
	return appendTwoDigits(append(strconv.AppendInt(text, fen/100, 10), '.'), int(fen%100))
}

// AppendTime appends a time in Beijing as 2026-03-14 09:05:01, several times faster than time.AppendFormat.
func AppendTime(text []byte, at time.Time) []byte {
	at = at.In(beijing.Zone)
	year, month, day := at.Date()
	hour, minute, second := at.Clock()
	text = appendTwoDigits(appendTwoDigits(text, year/100), year%100)
	for i, part := range [...]int{int(month), day, hour, minute, second} {
		text = appendTwoDigits(append(text, "-- ::"[i]), part)
	}
	return text
}

func appendTwoDigits(text []byte, n int) []byte {
	return append(text, byte('0'+n/10), byte('0'+n%10))
}

// flow sums a fund-flow bill for its footer.
type flow struct{ inCount, in, outCount, out int64 }

func (f *flow) add(amount int64) {
	if amount < 0 {
		f.outCount++
		f.out -= amount
	} else {
		f.inCount++
		f.in += amount
	}
}
