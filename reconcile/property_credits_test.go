package reconcile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const transferDays = 4

// transfers makes up orders that are paid by transfer: whole, in parts, together, twice or wrongly. Some credits are reversed.
func transfers(seed uint64) (orders []Order, bank [transferDays][]Movement) {
	random := rand.New(rand.NewPCG(seed, 0))
	var rows int64
	book := func(day int, m Movement) {
		rows++
		m.Time, m.Row = at(day, "09:00:00")+rows, rows
		bank[day] = append(bank[day], m)
	}
	send := func(amount int64, text string) {
		day := random.IntN(transferDays)
		if book(day, credit(0, amount, "", text)); random.IntN(4) == 0 {
			book(day+random.IntN(transferDays-day), reversal(0, amount, "", text))
		}
	}
	order := func() string {
		o := wholesale(fmt.Sprint("SO", 7000+len(orders)), 10000)
		if o.PaidAt = at(random.IntN(transferDays), "12:00:00"); random.IntN(6) == 0 {
			o.Status, o.PaidAt = OrderInit, 0
		}
		orders = append(orders, o)
		return o.OrderID
	}
	for range 40 {
		id := order()
		if random.IntN(5) == 0 {
			send(20000, id+" "+order())
			continue
		}
		for _, amount := range [][]int64{{10000}, {3000, 7000}, {2000, 3000, 5000}, {10000, 10000}, {3000, 8000}, {9000}, {}}[random.IntN(7)] {
			send(amount, id)
		}
	}
	return orders, bank
}

// atStake gives what each order's open findings add to the statements' lead over the books.
func atStake(r *Result) map[string]int64 {
	sums := map[string]int64{}
	for _, f := range r.Open {
		_, amount := f.bridgeShare()
		sums[f.OrderID] += amount
	}
	return sums
}

func checkStepsAgainstFindings(t *testing.T, r *Result) {
	t.Helper()
	sums := map[Class]int64{}
	for _, f := range r.Findings {
		_, amount := f.bridgeShare()
		sums[Class(f.Kind)] += amount
	}
	for _, b := range r.Bridges {
		for _, step := range b.Steps {
			if name := string(step.Class); name == strings.ToUpper(name) {
				sums[step.Class] -= step.Amount
			}
		}
	}
	for kind, left := range sums {
		if left != 0 {
			t.Errorf("%s to %s: the findings of %s differ from its step by %d", r.From, r.To, kind, left)
		}
	}
}

func TestTransfersComeToTheSameInARangeAndDayByDay(t *testing.T) {
	for seed := range uint64(20) {
		orders, bank := transfers(seed)
		options := exportOptions()
		var last *Result
		for _, rows := range bank {
			last = mustRun(t, options, inputs{orders: orders, bank: append([]Movement{}, rows...)})
			checkStepsAgainstFindings(t, last)
			options = next(t, options, last)
		}
		options = with(exportOptions(), func(o *Options) { o.LastDay = last.To })
		whole := mustRun(t, options, inputs{orders: orders, bank: slices.Concat(bank[:]...)})
		checkStepsAgainstFindings(t, whole)

		for _, f := range whole.Open {
			options.Decisions = append(options.Decisions, decision(f.Key, WriteOff))
		}
		decided := mustRun(t, options, inputs{orders: orders, bank: slices.Concat(bank[:]...)})
		checkStepsAgainstFindings(t, decided)
		equal(t, len(decided.Open), 0)

		owed := map[string]int64{}
		for _, m := range slices.Concat(bank[:]...) {
			ids := strings.Fields(m.Text)
			for _, id := range ids {
				owed[id] += m.Amount / int64(len(ids))
			}
		}
		byDay, inRange := atStake(last), atStake(whole)
		for _, o := range orders {
			if want := owed[o.OrderID] - o.Amount; o.Status == OrderPaid && (byDay[o.OrderID] != want || inRange[o.OrderID] != want) {
				t.Errorf("seed %d, %s: %d is open day by day and %d in a range, want %d", seed, o.OrderID, byDay[o.OrderID], inRange[o.OrderID], want)
			}
		}
	}
}
