package reconcile

import (
	"strings"
	"sync"
	"unsafe"

	"github.com/reconctl/reconctl/internal/base/flat"
	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// A row waits in the spool as one of the structs below, followed by its one or two texts.
// They hold no pointer, and only this build of the program reads them.

type table uint8

const (
	tableOrders table = iota
	tableItems
	tableRefunds
	tableFlows
	tableLines
	tableFunds
	tableCarried    // a story or an open trade
	tableLongOrders // orders with their extras
	tableHeld       // a heldLine
	tableHint       // a hint
	tableClaims     // of orders, to a transaction
)

// packedHead starts every row.
type packedHead struct {
	table     table
	code      uint8 // the status or kind
	firstText uint8 // its length; the second text is the rest
	rowHigh   uint8
	row       uint32
}

// packedUnits is an item or a flow row. Its texts are the SKU and the flow id.
type packedUnits struct {
	packedHead
	quantity int64
	day      Day // of a flow row, if known
	source   uint16
}

// packedMoney is an order, a refund or a fund-flow row. Its texts are the transaction id and the refund id.
// In the settlement leg, where the key is the transaction id, the first text is the order id.
type packedMoney struct {
	packedHead
	amount, time              int64
	source, account, currency uint16 // a line's account is its statement's, so it keeps its tariff there
	marks                     marks
}

// marks are an order's: which figures are blank, and whether it is a top-up.
type marks uint8

const markTopUp marks = 1 << 7

func markBlank(figures Figures) marks { return marks(figures) }

// packedOrder is an order that has more than a tidy one. Its second text is the SKU.
type packedOrder struct {
	packedMoney
	orderExtras
}

type orderExtras struct{ prepaid, refunded, variant, quantity int64 }

// packedLine is a statement's line. Its texts are as for packedMoney.
type packedLine struct {
	packedMoney
	fee, feeBase int64
}

func newHead(t table, code uint8, firstText string, row int64) packedHead {
	return packedHead{table: t, code: code, firstText: uint8(len(firstText)), rowHigh: uint8(row >> 32), row: uint32(row)}
}

func (h *packedHead) rowNumber() int64 { return int64(h.rowHigh)<<32 | int64(h.row) }

type packed interface {
	packedHead | packedUnits | packedMoney | packedOrder | packedLine
}

// pack adds a row with its texts, and gives the struct for the caller to fill.
func pack[Row packed](w *spool.Writer, key, first, second string) *Row {
	size := int(unsafe.Sizeof(*new(Row)))
	value := w.Add(key, size+len(first)+len(second))
	copy(value[size:], first)
	if second != "" {
		copy(value[size+len(first):], second)
	}
	return (*Row)(unsafe.Pointer(&value[0]))
}

// unpack gives views of a value that pack made.
func unpack[Row packed](value []byte) (row *Row, first, second string) {
	texts := view(value)[unsafe.Sizeof(*row):]
	split := headOf(value).firstText
	return (*Row)(unsafe.Pointer(&value[0])), texts[:split], texts[split:]
}

// packValue adds a row that is seldom needed, and so may be slower: a head, and any value.
func packValue[Value any](l *lane, to stream, key string, t table, value *Value) {
	l.scratch = flat.Append(l.scratch[:0], value)
	*pack[packedHead](l.to[to], key, "", view(l.scratch)) = newHead(t, 0, "", 0)
}

func unpackValue[Value any](value []byte) *Value {
	return flat.Read[Value](value[unsafe.Sizeof(packedHead{}):])
}

func headOf(value []byte) *packedHead { return (*packedHead)(unsafe.Pointer(&value[0])) }

const maxNames = 1<<16 - 1

// numbering gives small numbers to the values that many rows share, such as currencies.
type numbering[Value comparable] struct {
	mu      sync.Mutex
	numbers map[Value]uint16
	values  []Value
	full    bool
}

func (n *numbering[Value]) number(value Value) uint16 {
	n.mu.Lock()
	defer n.mu.Unlock()
	number, known := n.numbers[value]
	switch {
	case known:
	case len(n.values) == maxNames:
		n.full = true
	default:
		if n.numbers == nil {
			n.numbers = map[Value]uint16{}
		}
		number = uint16(len(n.values))
		n.numbers[value], n.values = number, append(n.values, value)
	}
	return number
}

func (n *numbering[Value]) numberAll(values []Value) (numbers []uint16) {
	for _, value := range values {
		numbers = append(numbers, n.number(value))
	}
	return numbers
}

// nameCache spares one goroutine the numbering's lock, and mostly a lookup too.
type nameCache struct {
	shared *numbering[string]
	recent [64]struct {
		name   string
		number uint16
		set    bool
	}
}

func (c *nameCache) number(name string) uint16 {
	at := len(name)
	if at > 0 {
		at += int(name[0]) + 7*int(name[at-1])
	}
	seen := &c.recent[at%len(c.recent)]
	if !seen.set || seen.name != name {
		seen.name = strings.Clone(name)
		seen.number, seen.set = c.shared.number(seen.name), true
	}
	return seen.number
}

// view gives the bytes as text without copying them.
func view(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }
