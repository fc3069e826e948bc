package reconcile

import (
	"context"
	"encoding/binary"
	"iter"

	"github.com/reconctl/reconctl/internal/base/flat"
	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// On a cluster, each file or piece of one is added to an engine of its own, which hands it over.

// delivery is such an engine's block for the driver.
type delivery struct {
	names     *names
	movements []heldMovement

	// In its last.
	slots    map[Day]*daySlots
	balances map[balanceKey]*balanceDay
	facts    intakeFacts
	wanted   clueSet
	stock    []SKUTotal
	sent     rowCounts
}

// HandOver takes the place of [Engine.Finish] in a task of a [Cluster] that reads books, or one statement. The engine needs
// no carry, and its feed no description. Give the blocks for [ToDriver] to the driver's [Engine.TakeOver].
func (e *Engine) HandOver(ctx context.Context, emit func(Block) error) (err error) {
	if err := e.checkSize(); err != nil {
		return err
	}
	next := &delivery{names: e.names()}
	deliver := func() error {
		defer func() { next.movements = nil }()
		return emit(Block{Stream: ToDriver, Payload: flat.Append(nil, next)})
	}
	err = e.movements.Each(ctx, func(m *heldMovement) error {
		if next.movements = append(next.movements, *m); len(next.movements) < harvestSize {
			return nil
		}
		return deliver()
	})
	if err != nil {
		return err
	}
	for _, f := range e.feeds {
		next.slots, next.balances = f.slots, f.balances
	}
	next.facts, next.wanted, next.stock = e.facts(), e.wanted, e.stockTotals()
	if next.sent, err = e.shipAll(next.names, emit); err != nil {
		return err
	}
	return deliver()
}

// TakeOver takes what an engine handed over for the driver, as rows of the feed if they are a statement's.
// No other feed's records may name the same source.
func (e *Engine) TakeOver(payload []byte, feed *Feed) {
	d := flat.Read[delivery](payload)
	numbers := e.renumber(d.names, func(int) *Feed { return feed })
	l := <-e.idle
	defer func() { e.idle <- l }()
	l.add(d.facts)
	l.stock.addTotals(d.stock)

	e.mu.Lock()
	defer e.mu.Unlock()
	e.sent.add(d.sent)
	e.wanted.merge(&d.wanted)
	for _, m := range d.movements {
		m.source = numbers.sources[m.source]
		e.movements.Add(&m)
	}
	for day, slots := range d.slots {
		feed.slotsOn(day).add(slots)
	}
	for at, part := range d.balances {
		feed.balanceAt(at.quarter*quarterSeconds, numbers.currencies[at.currency]).add(part)
	}
}

// names are what the numbers in an engine's packed rows stand for.
type names struct {
	sources              []sourceName
	accounts, currencies []string
	tariffs              []tariff
}

type sourceName struct {
	file        string
	isStatement bool
}

func (e *Engine) names() *names {
	n := &names{accounts: e.accounts.values, currencies: e.currencies.values, tariffs: e.tariffs.values}
	for _, from := range e.sources.values {
		n.sources = append(n.sources, sourceName{from.file, from.feed != nil})
	}
	return n
}

// renumbering gives this engine's number for each of another's.
type renumbering struct{ sources, accounts, currencies, tariffs []uint16 }

func (e *Engine) renumber(n *names, feedOf func(at int) *Feed) *renumbering {
	numbers := &renumbering{accounts: e.accounts.numberAll(n.accounts), currencies: e.currencies.numberAll(n.currencies), tariffs: e.tariffs.numberAll(n.tariffs)}
	for at, name := range n.sources {
		from := source{file: name.file}
		if name.isStatement {
			from.feed = feedOf(at)
		}
		numbers.sources = append(numbers.sources, e.sources.number(from))
	}
	return numbers
}

func (n *renumbering) mend(value []byte) {
	switch headOf(value).table {
	case tableItems, tableFlows:
		row, _, _ := unpack[packedUnits](value)
		row.source = n.sources[row.source]
	default:
		row, _, _ := unpack[packedMoney](value)
		if row.source, row.currency = n.sources[row.source], n.currencies[row.currency]; row.table == tableLines {
			row.account = n.tariffs[row.account]
		} else if row.table != tableFunds {
			row.account = n.accounts[row.account]
		}
	}
}

func joinShipment(names, rows []byte) []byte {
	payload := make([]byte, 0, 4+len(names)+len(rows))
	return append(append(binary.LittleEndian.AppendUint32(payload, uint32(len(names))), names...), rows...)
}

func splitShipment(payload []byte) (names, rows []byte) {
	end := 4 + binary.LittleEndian.Uint32(payload)
	return payload[4:end], payload[end:]
}

// receive adds a task's rows to its spool, under the driver's numbers.
func (r *run) receive(to *spool.Writer, blocks iter.Seq2[Block, error]) error {
	feeds := map[string]*Feed{}
	for _, from := range r.sources.values {
		if from.feed != nil {
			feeds[from.file] = from.feed
		}
	}
	menders := map[string]func([]byte){"": nil}
	for block, err := range blocks {
		if err != nil {
			return err
		}
		head, rows := splitShipment(block.Payload)
		mend, known := menders[string(head)]
		if !known {
			theirs := flat.Read[names](head)
			mend = r.renumber(theirs, func(at int) *Feed { return feeds[theirs.sources[at].file] }).mend
			menders[string(head)] = mend
		}
		to.Load(rows, mend)
	}
	return to.Err()
}
