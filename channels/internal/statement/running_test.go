package statement

import (
	"testing"

	"github.com/reconctl/reconctl/reconcile"
)

func TestRunning(t *testing.T) {
	type row struct{ time, amount, balance int64 }
	pay, fee, sweep, next := row{1, 1000, 1000}, row{1, -6, 994}, row{2, -994, 0}, row{3, 500, 500}
	for name, test := range map[string]struct {
		rows []row
		want string
	}{
		"oldest first":            {rows: []row{pay, fee, sweep, next}},
		"newest first":            {rows: []row{next, sweep, fee, pay}},
		"one second out of order": {rows: []row{fee, pay, sweep, next}},
		"sorted by amount":        {rows: []row{sweep, fee, next, pay}},
		"a row with no balance":   {rows: []row{pay, {1, -6, -1}, sweep}},
		"a row is missing": {
			[]row{pay, sweep, next},
			"f:2: the balance is 0.00, but the balance before it and the row's amount give 0.06",
		},
		"a row is missing from a list that runs backwards": {
			[]row{next, sweep, pay},
			"f:2: the balance is 0.00, but the balance before it and the row's amount give 0.06",
		},
		"a row is missing from a day that ends where it began": {
			[]row{{1, 50, 50}, {2, 950, 1000}, {4, -994, 0}},
			"f:3: the balance is 0.00, but the balance before it and the row's amount give 0.06",
		},
		"a row is repeated": {
			[]row{pay, fee, fee, sweep},
			"f:3: the balance is 9.94, but the balance before it and the row's amount give 9.88",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var running Running
			for i, r := range test.rows {
				running.Add(&reconcile.Movement{Row: int64(i + 1), Time: r.time, Amount: r.amount, Balance: r.balance, HasBalance: r.balance >= 0})
			}
			var out Output
			running.Check(&out, "f", "CNY")
			got := ""
			for _, imbalance := range out.Imbalances {
				got += imbalance.Error()
			}
			if got != test.want || !out.Checked {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
