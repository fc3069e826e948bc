package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/reconctl/reconctl/internal/base/disklist"
	"github.com/reconctl/reconctl/internal/base/flat"
)

// bankRows makes the run's bank lines: the carried credits, the rows of its days, and those of the days before it on which
// no run had a bank statement. Each step that compares rows sorts them so that those to compare are neighbours.
type bankRows struct {
	*run
	days      bankDays
	advices   *advices                // nil if there is none
	sightings *disklist.List[seenRow] // nil if there is only one statement
	byID      *disklist.List[bankLine]
	byStem    *disklist.List[bankLine]

	anyReversal bool
	scratch     []byte
}

// seenRow stands for all that a row holds, but for where it is.
type seenRow struct {
	content xxh3.Uint128
	rank    int // of its statement
	from    Source
	counts  bool
}

func (r *run) newBankRows() *bankRows {
	b := &bankRows{run: r, days: bankDays{}}
	b.byID = disklist.New(r.store, func(k disklist.Key, l *bankLine) disklist.Key { return namedFirst(k.Text(cmp.Or(l.Key, l.ID)), l) })
	b.byStem = disklist.New(r.store, func(k disklist.Key, l *bankLine) disklist.Key { return namedFirst(k.Text(l.stem()), l) })
	banks := slices.DeleteFunc(slices.Clone(r.feeds), func(f *Feed) bool { return f.statement.Covers&CoversBank == 0 })
	if len(banks) > 1 {
		b.sightings = disklist.New(r.store, func(k disklist.Key, s *seenRow) disklist.Key {
			return s.from.key(k.Int(int64(s.content.Hi)).Int(int64(s.content.Lo)).Int(int64(s.rank)))
		})
	}
	if slices.ContainsFunc(banks, func(f *Feed) bool { return f.statement.Partial }) {
		b.advices = r.newAdvices()
	}
	return b
}

func namedFirst(k disklist.Key, l *bankLine) disklist.Key {
	return oldestFirst(k.Int(int64(bit(l.Key == ""))), l)
}

func (b *bankRows) add(m *heldMovement) {
	b.noteBankDay(b.days, m)
	if b.advices != nil {
		b.advices.add(m)
	}
	if b.advices == nil || b.feedOf(m).statement.Partial {
		b.admit(m, false)
	}
}

// admit makes a line of a row, unless an advice has given it or it is of another day.
func (b *bankRows) admit(m *heldMovement, advised bool) {
	f, from := b.feedOf(m), b.sourceOfMovement(m)
	day, carried := f.dayOf(m.Time), &b.settlement
	counts := !advised && day <= b.last && (day >= b.first || (len(carried.Payouts) > 0 || carried.BankSeen != 0) && day > carried.BankSeen)
	if b.sightings != nil {
		content := m.Movement
		content.Row = 0
		b.scratch = flat.Append(append(append(b.scratch[:0], f.account.name...), bit(f.statement.Partial)), &content)
		b.sightings.Add(&seenRow{xxh3.Hash128(b.scratch), f.rank, from, counts})
	}
	if !counts {
		return
	}
	b.anyReversal = b.anyReversal || m.Reversal != 0
	b.toBeNamed(&bankLine{
		Time: m.Time, OrderID: m.OrderID, Reversal: m.Reversal, Charges: m.Charges, Instructed: m.Instructed, InstructedCurrency: m.InstructedCurrency, turn: m.turn,
		BankLine: BankLine{
			Account: f.account.name, Day: day, ID: m.TransactionID, Amount: m.Amount, Currency: m.Currency,
			Counterparty: m.Counterparty, Reference: m.Reference, Text: m.Text, Source: from,
		},
	})
}

func (b *bankRows) finish(ctx context.Context) error {
	if b.options.Part != PartOrders {
		b.result.BankDays = b.days.list()
	}
	return inTurn(
		func() error { return b.advices.each(ctx, b.admit) },
		func() error { return b.refuseRepeats(ctx) },
		func() error { return drain(ctx, b.carriedCredits, b.toBeNamed) },
		func() error { return b.name(ctx) },
	)
}

// drain gives every item of a list that nothing else will read.
func drain[T any](ctx context.Context, list *disklist.List[T], take func(*T)) error {
	return errors.Join(list.Each(ctx, func(item *T) error {
		take(item)
		return nil
	}), list.Close())
}

// refuseRepeats names the first row that an earlier statement of its account has too.
func (b *bankRows) refuseRepeats(ctx context.Context) error {
	if b.sightings == nil {
		return nil
	}
	var previous, earlier, repeat, repeated *seenRow
	err := drain(ctx, b.sightings, func(row *seenRow) {
		if previous == nil || previous.content != row.content {
			earlier = nil
		} else if previous.rank != row.rank {
			earlier = previous
		}
		if previous = row; earlier != nil && row.counts && (repeat == nil || cmp.Or(row.rank-repeat.rank, row.from.compare(repeat.from)) < 0) {
			repeat, repeated = row, earlier
		}
	})
	if err == nil && repeat != nil {
		return fmt.Errorf("%s is also on %s: the statement is given twice; give each bank account's day once", repeat.from, repeated.from)
	}
	return err
}

const madeKey = "credit"

func (l *bankLine) stem() string {
	return key(madeKey, l.Account, l.Day.String(), strconv.FormatInt(l.Amount, 10)) + "/"
}

func (b *bankRows) toBeNamed(line *bankLine) {
	if name := cmp.Or(line.Key, line.ID); name == "" || strings.HasPrefix(name, madeKey+"/") || strings.ContainsFunc(name, unicode.IsSpace) {
		b.byStem.Add(line)
	} else {
		b.byID.Add(line)
	}
}

// name gives each line a key that a person can type: the bank's id for it, unless an earlier row has that.
func (b *bankRows) name(ctx context.Context) error {
	var taken string
	err := drain(ctx, b.byID, func(line *bankLine) {
		if line.Key == "" && line.ID == taken {
			b.byStem.Add(line)
			return
		}
		line.Key = cmp.Or(line.Key, line.ID)
		taken = line.Key
		b.keep(line)
	})
	if err != nil {
		return err
	}
	var alike int
	return drain(ctx, b.byStem, func(line *bankLine) {
		if stem := line.stem(); stem != taken {
			taken, alike = stem, 0
		}
		line.Key = cmp.Or(line.Key, taken+strconv.Itoa(alike+1))
		number, _ := strconv.Atoi(strings.TrimPrefix(line.Key, taken))
		alike = max(alike, number)
		b.keep(line)
	})
}

func (b *bankRows) keep(line *bankLine) {
	if b.hasOrders() {
		b.wantFor(line, b.anyReversal)
	}
	b.payoutSigns.addAll(line.Payouts)
	if line.Reversal != 0 {
		b.bankLines = append(b.bankLines, line)
	} else {
		b.bankRows.Add(line)
	}
}
