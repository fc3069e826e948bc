package simulation

import (
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// prepay leaves the buyer any code for the whole amount, and mostly gives them one for the rest.
func (p *purchase) prepay() {
	d := p.world.dice("tenders", p.OrderID)
	part := oneOf(d, 1, p.Amount/2, p.Amount/2, p.Amount-1)
	post(p.world, p.path("payments"), api.NewPayment{Account: wallet, Amount: &part}, func(refusal string) {
		if refusal != "" {
			return
		}
		p.happened("part paid from a wallet", p.OrderID)
		p.record.Prepaid(p.OrderID, part)
		p.mustHold("the part of order", `FROM orders WHERE id = $1 AND prepaid > 0`, p.OrderID)
		if d.chance(85) {
			p.checkOut(api.NewPayment{Account: oneOf(d, st.Channels...)})
		}
	})
}

// moveIn takes the place of placing. The import is a command with a connection of its own, and is run twice.
func (p *purchase) moveIn(then func()) {
	d := p.world.dice("tenders", p.OrderID)
	p.Items = slices.DeleteFunc(p.Items, func(item fsm.Item) bool { return item.SKU == saleSKU })
	order, paid := fsm.ImportedOrder{NewOrder: p.Request(), StartedOn: st.Channels, Author: "li"}, d.chance(50)
	if paid {
		capture, _ := p.force(oneOf(d, st.Channels...), p.Amount) // its notice went to the old system
		order.Payments = []fsm.Capture{{Channel: capture.Account, Account: capture.Account, TransactionID: capture.TransactionID, Amount: p.Amount, PaidAt: p.now()}}
	}
	for _, want := range []fsm.Outcome{fsm.Applied, fsm.Repeated} {
		st.Equal(p.t, "importing", pgx.BeginFunc(p.t.Context(), p.db, func(tx pgx.Tx) error {
			results, err := fsm.New(p.db, fsm.Options{Now: p.now}).Import(p.t.Context(), tx, []fsm.ImportedOrder{order})
			st.Equal(p.t, p.OrderID, results, []fsm.ImportResult{{Outcome: want}})
			return err
		}), nil)
	}
	p.happened("order imported", p.OrderID)
	p.record.Imported(p.NewOrder, paid)
	then()
}
