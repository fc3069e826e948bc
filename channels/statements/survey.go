package statements

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/reconcile"
)

// Extent is the days and the merchant ids that a survey found.
type Extent struct {
	From, To  reconcile.Day // zero if the statement has no rows and states no days
	Merchants []string
}

// Touches reports whether the statement may be of one of the days. One that shows no day may be of any.
func (e Extent) Touches(from, to reconcile.Day) bool {
	return e.From == 0 || e.From <= to && from <= e.To
}

var errSeenEnough = errors.New("the survey has seen enough")

// Survey finds whether the statement is of the days from one to the other, and [File.Read] may follow it.
// It stops at the first rows of those days, and the extent is then only what it has seen.
// A statement of other days is read to its end, since several days' bills may be joined in one file.
func (f *File) Survey(ctx context.Context, from, to reconcile.Day) (Extent, error) {
	seen := &survey{zone: f.zone(), from: from, to: to}
	out := &statement.Output{Covers: f.format.Covers}
	out.Deliver = func(record arrow.Record) error {
		// A batch is of its trades' days, whenever it is paid out.
		if f.format.Partial && out.Covers&reconcile.CoversTrades != 0 && !record.Schema().HasField("fee") {
			return nil
		}
		return seen.take(record)
	}
	err := f.format.Read(ctx, f.details, f.summaries, out)
	if err != nil && !seen.wanted {
		return Extent{}, err
	}
	extent := Extent{out.From, out.To, slices.Sorted(slices.Values(out.Merchants))}
	span := seen.inner
	if span.First == 0 {
		span = seen.all
	}
	// What a file has stated before the survey stops may not be all that it states.
	if span.First != 0 && (extent.From == 0 || err != nil && !extent.Touches(from, to)) {
		extent.From, extent.To = seen.dayOf(span.First), seen.dayOf(span.Last)
	}
	return extent, nil
}

// survey notes the times of a statement's rows.
type survey struct {
	zone     *time.Location
	from, to reconcile.Day

	mu     sync.Mutex
	all    statement.Span
	inner  statement.Span // of the rows that surely belong to the day of their time
	wanted bool

	dayStart, dayEnd int64 // of the last row's day
	dayWanted        bool
}

func (s *survey) dayOf(unix int64) reconcile.Day {
	return reconcile.DayOf(time.Unix(unix, 0).In(s.zone))
}

func (s *survey) take(record arrow.Record) error {
	column := func(name string) arrow.Array { return record.Column(record.Schema().FieldIndices(name)[0]) }
	kinds, lines := column("kind").(*array.Uint8).Uint8Values(), record.Schema().HasField("fee")
	stray := int64(reconcile.DefaultGrace.Seconds())
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, stamp := range column("time").(*array.Timestamp).TimestampValues() {
		at := int64(stamp)
		if at < s.dayStart || at >= s.dayEnd {
			day := s.dayOf(at)
			s.dayStart, s.dayEnd, s.dayWanted = day.Start(s.zone).Unix(), (day + 1).Start(s.zone).Unix(), s.from <= day && day <= s.to
		}
		s.all.Add(at)
		// A line may stray over midnight, and an old bill gives a refund its payment's time.
		sure := !lines || at >= s.dayStart+stray && at < s.dayEnd-stray
		if sure && (!lines || kinds[i] == uint8(reconcile.LinePayment) || at > s.inner.Last && s.inner.Last != 0) {
			s.inner.Add(at)
			s.wanted = s.wanted || s.dayWanted
		}
	}
	if s.wanted {
		return errSeenEnough
	}
	return nil
}
