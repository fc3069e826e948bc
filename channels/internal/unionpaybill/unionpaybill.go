// Package unionpaybill reads the merchant file of UnionPay's online gateway (全渠道).
//
// It is a zip of a ZM file, whose fixed-width records are the trades of one clearing day, an RD file, which
// prints their totals, and sometimes a ZME file of adjustments.
package unionpaybill

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Trades is the merchant file.
var Trades = statement.Format{
	Name: "unionpay-trade", Channel: reconcile.ChannelUnionPay, Covers: reconcile.CoversTrades,
	Recognise: recognise, Read: read,
}

var (
	tradesName      = regexp.MustCompile(`INN\d{8}ZM_[^/\\]*$`)
	adjustmentsName = regexp.MustCompile(`ZME_[^/\\]*$`)
	totalsName      = regexp.MustCompile(`(^|[/\\])RD\d{12}_[^/\\]*$`)

	// The clearing day is written nowhere but in the names: a member's own, or else the zip's.
	memberDay  = regexp.MustCompile(`(?:INN|RD\d{4})(\d{6})\d\d(?:ZME?)?_[^/\\]*$`)
	archiveDay = regexp.MustCompile(`\d{15}_20(\d{6})`)

	// recordStart is a code, two institutions, a trace number and a time.
	recordStart = regexp.MustCompile(`^\s*\w{3} .{11} .{11} [\d ]{6} \d{10} `)
)

func recognise(e *table.Entry) (statement.Role, error) {
	head, err := e.Head()
	switch {
	case err != nil:
		return statement.Foreign, err
	case adjustmentsName.MatchString(e.Name):
		return statement.Annex, nil
	case tradesName.MatchString(e.Name) || recordStart.Match(head):
		return statement.Detail, nil
	case !totalsName.MatchString(e.Name) && (!bytes.Contains(head, []byte("银联")) || !totalsRow.Match(head)):
		return statement.Foreign, nil
	}
	// On a day without trades there may be no ZM file.
	if stated, err := readTotals(e); err == nil && stated.line > 0 && stated.count == 0 {
		return statement.Detail, nil
	}
	return statement.Summary, nil
}

func read(ctx context.Context, details, summaries []*table.Entry, out *statement.Output) error {
	out.Total("CNY")
	var fromRows sums
	for _, e := range details {
		day, err := clearingDay(e)
		if err != nil {
			return err
		}
		out.Period(day, day)
		if head, _ := e.Head(); !recordStart.Match(head) && !tradesName.MatchString(e.Name) {
			summaries = append(summaries, e)
			continue
		}
		if err := readTrades(ctx, e, day, &fromRows, out); err != nil {
			return err
		}
	}
	var reports []*table.Entry
	for _, e := range summaries {
		if !adjustmentsName.MatchString(e.Name) {
			reports = append(reports, e)
		} else if err := noteAdjustments(ctx, e, out); err != nil {
			return err
		}
	}
	return checkTotals(reports, fromRows, out)
}

func clearingDay(e *table.Entry) (reconcile.Day, error) {
	for _, name := range [...]*regexp.Regexp{memberDay, archiveDay} {
		if match := name.FindStringSubmatch(e.Name); match != nil {
			if day, err := time.Parse("20060102", "20"+match[1]); err == nil {
				return reconcile.DayOf(day), nil
			}
		}
	}
	return 0, e.Fail("is a UnionPay file whose name does not give its clearing day, and its records have no year",
		"give the zip as it was downloaded, or restore a name such as INN26031488ZM_777290058110048")
}

func readTrades(ctx context.Context, e *table.Entry, day reconcile.Day, fromRows *sums, out *statement.Output) error {
	lines, total := out.Lines(e), out.Total("CNY")
	var faults []*table.Error
	var holds, payOuts statement.LeftOut
	err := eachLine(ctx, e, func(number int, text []byte) error {
		r := record{text: text}
		trade := r.parse(day)
		if r.fault != nil {
			r.fault.File, r.fault.Line = e.Name, number
			if faults = append(faults, r.fault); len(faults) > table.MaxErrors {
				return table.Join(faults)
			}
			return nil
		}
		fromRows.add(trade)
		out.Merchant(trade.merchant)
		if trade.direction == 0 {
			holds.Add(number)
			return nil
		}
		total.Move(trade.direction * trade.Amount)
		total.Fees.Add(trade.Fee)
		if trade.Kind == 0 {
			payOuts.Add(number)
			return nil
		}
		trade.Row = int64(number)
		return lines.Append(&trade.Line)
	})
	holds.Note(out, e.Name, "pre-authorisations and their voids, which move no money")
	payOuts.Gap(out, e.Name, "pay-outs (代付), which belong to no order but count in the totals")
	return cmp.Or(err, table.Join(faults), lines.Flush())
}

// noteAdjustments mentions a ZME file's records. What their fields mean is not published.
func noteAdjustments(ctx context.Context, e *table.Entry, out *statement.Output) error {
	var adjustments statement.LeftOut
	err := eachLine(ctx, e, func(number int, _ []byte) error {
		adjustments.Add(number)
		return nil
	})
	adjustments.Gap(out, e.Name, "error and dispute adjustments (ZME), which are not read: a person must review them")
	return err
}

// eachLine gives the lines that are not blank as raw bytes, since widths count bytes of GBK.
func eachLine(ctx context.Context, e *table.Entry, use func(number int, text []byte) error) error {
	stream, err := e.Open()
	if err != nil {
		return err
	}
	defer stream.Close() //nolint:errcheck // only read
	lines := bufio.NewScanner(stream)
	number := 0
	for lines.Scan() {
		number++
		text := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
		if len(bytes.Trim(text, " \t\r\x1a")) == 0 {
			continue
		}
		if err := cmp.Or(ctx.Err(), use(number, text)); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return &table.Error{File: e.Name, Line: number + 1, Advice: statement.Again,
			Problem: fmt.Sprintf("the line is longer than %d KiB, and a record has about 600 bytes", bufio.MaxScanTokenSize>>10)}
	}
	return lines.Err()
}
