package books

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// statedPlaces is enough for a total in any currency.
const statedPlaces = 4

// stated is what the totals rows of one rank say, without signs.
type stated struct {
	sum, largest int64
	last         skippedRow
}

func (s *stated) merge(other stated) {
	s.sum, s.largest = s.sum+other.sum, max(s.largest, other.largest)
	if other.last.Number > s.last.Number {
		s.last = other.last
	}
}

// agrees allows for one total of everything, or for several that share the rows between them.
func (s *stated) agrees(sum int64, places int) bool {
	for sum = max(sum, -sum); places < statedPlaces; places++ {
		sum *= 10
	}
	return s.largest == sum || s.sum == sum
}

func (p *part) noteTotal(row skippedRow, found *tally) {
	value, err := table.ParseNumber(p.cell(row.Line, p.summed()), table.Unit{Places: statedPlaces})
	if err != nil {
		return
	}
	rank := &found.totals
	if row.role == unlabelledTotal {
		rank = &found.bare
	} else if slices.ContainsFunc(row.Cells, subtotalLabel.MatchString) {
		rank = &found.subtotals
	}
	rank.merge(stated{max(value, -value), max(value, -value), row})
}

// checkTotals stops at a total that the rows do not add up to, since some of them are then missing.
func (p *part) checkTotals(ctx context.Context, found tally) error {
	total := found.totals
	if total.last.Number == 0 && found.subtotals.last.Number > found.lastRow {
		total = found.subtotals
	}
	if err := p.checkTotal(ctx, total, found); err != nil {
		return err
	}
	// A row of bare sums must be right too, or it could be data that has lost its id.
	return p.checkTotal(ctx, found.bare, found)
}

func (p *part) checkTotal(ctx context.Context, total stated, found tally) error {
	unit := table.Whole
	if p.summed() == amount {
		unit = p.figure(amount).in(p.usualUnit())
	}
	if total.last.Number == 0 || total.agrees(found.sum, unit.Places) {
		return nil
	}
	sum := fmt.Sprint(found.sum)
	if p.summed() == amount {
		again, err := p.recount(ctx)
		unit = p.figure(amount).in(again.unit)
		if err != nil || again.mixed || total.agrees(found.sum, unit.Places) || total.agrees(again.once, unit.Places) {
			return err
		}
		format := func(minor int64) string {
			if unit.Places == 0 {
				return fmt.Sprint(minor)
			}
			return money.Format(minor, unit.Currency)
		}
		if sum = format(found.sum); again.once != found.sum {
			sum += fmt.Sprintf(" (%s if an amount that is repeated under one id counts once)", format(again.once))
		}
	}
	fault := &table.Error{File: p.table.Name, Line: total.last.Number, Column: p.columns[p.summed()].Name, Value: p.cell(total.last.Line, p.summed()),
		Problem: "is the total, but the rows add up to " + sum,
		Advice:  "rows are missing or were changed, so export the file again; if the total counts something else, remove its row"}
	if total.last.role == unlabelledTotal {
		fault.Problem, fault.Advice = "is in a row with no order id, and is not the rows' sum of "+sum, "complete the row or remove it"
	}
	return fault
}

// recounted is what a second reading shows. Few files need it.
type recounted struct {
	once  int64 // the sum, if an amount on several rows of an order or refund counts once
	unit  table.Unit
	mixed bool // there are several currencies, so no sum means anything
}

func (p *part) recount(ctx context.Context) (recounted, error) {
	var read func(*table.Rows) (id, currency string, minor int64)
	if p.kind == Refunds {
		parse, refund := p.refundParser(new(tally)), new(reconcile.Refund)
		read = func(rows *table.Rows) (string, string, int64) {
			minor := parse(rows, refund)
			return refund.RefundID, refund.Currency, minor
		}
	} else {
		parse, order := p.orderParser(new(tally)), new(reconcile.Order)
		read = func(rows *table.Rows) (string, string, int64) {
			minor := parse(rows, order)
			return order.OrderID, order.Currency, minor
		}
	}
	result, seen, first := recounted{unit: p.usualUnit()}, map[uint64]struct{}{}, ""
	err := p.table.Scan(ctx, func(rows *table.Rows) error {
		for rows.Next() {
			id, code, minor := read(rows)
			if !rows.OK() {
				rows.Excuse() // the first reading skipped it
				continue
			}
			if first == "" && code != "" {
				first, result.unit = code, unitOf(code)
			}
			result.mixed = result.mixed || code != "" && code != first
			key := hash(hashStart, []byte(id)) + uint64(minor)
			if _, repeated := seen[key]; !repeated {
				seen[key], result.once = struct{}{}, result.once+minor
			}
		}
		return nil
	})
	return result, err
}
