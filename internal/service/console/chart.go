package console

import (
	"maps"
	"slices"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// The chart's measures, in the units of the viewBox in its template.
const (
	chartLeft, chartFloor = 84, 160
	chartHeight, barPitch = 148, 20
	labelEvery            = 5
)

// chart is the takings of some days in one currency.
type chart struct {
	Currency string
	Total    int64
	Rules    []rule
	Bars     []bar
}

type rule struct{ Y, Amount int64 }

type bar struct {
	Day                  reconcile.Day
	Amount, X, Y, Height int64
	Label                string
}

func chartsOf(from, to reconcile.Day, briefs []runs.Brief) (charts []chart) {
	takings := map[string][]int64{}
	for _, brief := range briefs {
		for _, sum := range byCurrency(brief.Settlements) {
			if takings[sum.Currency] == nil {
				takings[sum.Currency] = make([]int64, to-from+1)
			}
			takings[sum.Currency][brief.Day-from] = max(0, sum.Payments)
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(takings)) {
		charts = append(charts, chartOf(currency, from, takings[currency]))
	}
	return charts
}

func chartOf(currency string, from reconcile.Day, amounts []int64) chart {
	top := roundedUp(slices.Max(amounts))
	c := chart{Currency: currency, Rules: []rule{{chartFloor, 0}, {chartFloor - chartHeight/2, top / 2}, {chartFloor - chartHeight, top}}}
	for i, amount := range amounts {
		b := bar{Day: from + reconcile.Day(i), Amount: amount, X: int64(chartLeft + i*barPitch), Height: amount * chartHeight / top}
		if b.Y = chartFloor - b.Height; (len(amounts)-1-i)%labelEvery == 0 {
			b.Label = b.Day.String()[len("2026-"):]
		}
		c.Total, c.Bars = c.Total+amount, append(c.Bars, b)
	}
	return c
}

// roundedUp gives the first round figure that is no less than an amount, and whose half is round too.
func roundedUp(amount int64) int64 {
	for unit := int64(10); ; unit *= 10 {
		for _, times := range []int64{10, 12, 16, 20, 30, 40, 50, 60, 80} {
			if unit*times >= amount {
				return unit * times
			}
		}
	}
}
