package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// The rows of a fund flow that are no trade and no payout: steps between the trades and the balance, and the findings among them.

// The classes of a [FundsStep], besides the kinds [Chargeback] and [FundsUnexplained].
const (
	ClassConversion    Class = "conversion"     // money exchanged from or into the currency
	ClassHolds         Class = "holds"          // holds and reserves, and their release
	ClassCharges       Class = "charges"        // fees that belong to no trade
	ClassExpectedFunds Class = "expected_funds" // a type that [Options.ExpectFunds] names
	ClassOtherIn       Class = "other_in"       // any other money in, such as a deposit or a type that is not known
)

// MaxListedRows is how many rows a step or a finding lists. Its count and amount cover them all.
const MaxListedRows = 1000

// FundsStep sums the rows of one class and type. An account's steps in a currency add up to [Settlement.Other].
type FundsStep struct {
	Account  string     `json:"account"`
	Currency string     `json:"currency"`
	Class    Class      `json:"class"`
	Type     string     `json:"type,omitempty"` // the channel's own word
	Total               // positive in, negative out
	Rows     []FundsRow `json:"rows,omitempty"` // none for the conversion of trades
}

// FundsRow is a row of a fund flow. Its amount is positive in, and negative out.
type FundsRow struct {
	Evidence
	OrderID      string `json:"order_id,omitempty"`
	Counterparty string `json:"counterparty,omitempty"`
	Text         string `json:"text,omitempty"`
}

type stepKey struct {
	purse
	class Class
	kind  string
}

func (r *run) dayOfMovement(m *heldMovement) Day { return r.feedOf(m).dayOf(m.Time) }

func (r *run) inOrderOfTime(k disklist.Key, m *heldMovement) disklist.Key {
	return r.sourceOfMovement(m).key(k.Int(int64(r.dayOfMovement(m))).Int(m.Time).Int(m.Amount).Text(m.TransactionID))
}

func (r *run) movementEvidence(m *heldMovement) *Evidence {
	amount, currency := m.gross()
	return &Evidence{
		Account: r.feedOf(m).account.name, TransactionID: m.TransactionID, Status: m.Kind.String(),
		Amount: amount, Currency: currency, Time: r.clock.time(m.Time), Source: r.sourceOfMovement(m),
	}
}

func (o *Options) expects(kind string) bool {
	return slices.ContainsFunc(o.ExpectFunds, func(expected string) bool { return strings.EqualFold(strings.TrimSpace(expected), kind) })
}

func (s *settler) classOf(m *heldMovement) Class {
	switch {
	case m.Kind == MovementChargeback:
		return Class(Chargeback)
	case m.Kind == MovementConversion:
		return ClassConversion
	case m.Kind == MovementHold:
		return ClassHolds
	case m.Kind == MovementCharge:
		return ClassCharges
	case s.options.expects(m.Type):
		return ClassExpectedFunds
	case m.Amount+m.Charges < 0:
		return Class(FundsUnexplained)
	}
	return ClassOtherIn
}

func (s *settler) step(at stepKey) *FundsStep {
	if s.steps[at] == nil {
		s.steps[at] = &FundsStep{Account: at.account, Currency: at.currency, Class: at.class, Type: at.kind}
	}
	return s.steps[at]
}

func (step *FundsStep) list(row FundsRow) {
	if step.add(Total{1, row.Amount}); len(step.Rows) < MaxListedRows {
		step.Rows = append(step.Rows, row)
	}
}

// followOtherFunds puts each of the day's rows in its step or among the withdrawals, and raises the chargebacks and the money that left unexplained.
func (s *settler) followOtherFunds() {
	unexplained := map[stepKey]*FundsStep{}
	var disputes []*heldMovement
	for ; s.unread.Item != nil && s.dayOfMovement(s.unread.Item) <= s.day; s.unread.Next() {
		m := s.unread.Item
		if s.dayOfMovement(m) < s.day {
			continue
		}
		row := FundsRow{*s.movementEvidence(m), m.OrderID, m.Counterparty, m.Text}
		if m.Charges != 0 {
			charge := row
			charge.Amount, charge.Currency = -m.Charges, m.Currency
			s.step(stepKey{purse{row.Account, m.Currency}, ClassCharges, m.Type}).list(charge)
		}
		if m.Kind == MovementPayout {
			sent := row.Evidence
			sent.Amount = -m.Amount - m.Charges
			s.withdrawals = append(s.withdrawals, sent)
		}
		if m.Kind == MovementPayout || row.Amount == 0 {
			continue
		}
		at := stepKey{purse{row.Account, row.Currency}, s.classOf(m), m.Type}
		switch s.step(at).list(row); at.class {
		case Class(Chargeback):
			disputes = append(disputes, m)
		case Class(FundsUnexplained):
			unexplained[at] = cmp.Or(unexplained[at], &FundsStep{})
			unexplained[at].list(row)
		}
	}
	for at, day := range unexplained {
		whole := day.Rows[0].Evidence
		if whole.Amount, whole.Status = day.Amount, at.kind; day.Count > 1 {
			whole.TransactionID = ""
		}
		s.raised = append(s.raised, Finding{
			Kind: FundsUnexplained, Key: key("unexplained", at.account, at.currency, s.day.String(), at.kind), Account: at.account,
			TransactionID: whole.TransactionID, Amount: -day.Amount, Currency: at.currency, Side: SideShort, Statement: &whole, Type: at.kind, Rows: day.Rows,
		})
	}
	s.followChargebacks(disputes)
}

// followChargebacks keeps one finding for each payment, of what has been taken back and not restored.
func (s *settler) followChargebacks(rows []*heldMovement) {
	if s.restored = map[string]bool{}; rows == nil {
		return
	}
	disputes := slices.DeleteFunc(slices.Clone(s.Open), func(f Finding) bool { return f.Kind != Chargeback })
	for _, m := range rows {
		row := s.movementEvidence(m)
		at := slices.IndexFunc(disputes, func(f Finding) bool { return m.isAbout(&f, row) })
		switch {
		case at >= 0:
			disputes[at].Amount = max(0, disputes[at].Amount-row.Amount)
		case row.Amount < 0:
			row.TransactionID = cmp.Or(m.Reference, m.TransactionID)
			disputes = append(disputes, Finding{
				Kind: Chargeback, Key: key("chargeback", row.Account, cmp.Or(m.TransactionID, m.OrderID, m.Reference, s.day.String()), row.Currency), Account: row.Account,
				OrderID: m.OrderID, TransactionID: m.TransactionID, Amount: -row.Amount, Currency: row.Currency, Side: SideShort, Statement: row, Type: m.Type,
			})
		}
	}
	for _, f := range disputes {
		if s.restored[f.Key] = f.Amount == 0; f.Amount > 0 {
			s.raised = append(s.raised, f)
		}
	}
}

// isAbout reports whether the row is of a chargeback's payment. A reversal may name the chargeback itself, or only the order.
func (m *heldMovement) isAbout(f *Finding, row *Evidence) bool {
	switch {
	case f.Account != row.Account || f.Currency != row.Currency:
		return false
	case m.TransactionID != "" && (m.TransactionID == f.TransactionID || m.TransactionID == cmp.Or(f.Statement, &Evidence{}).TransactionID):
		return true
	}
	return row.Amount > 0 && f.Amount > 0 && m.OrderID != "" && m.OrderID == f.OrderID
}

func (s *settler) listFundsSteps() {
	for _, step := range s.steps {
		s.result.FundsSteps = append(s.result.FundsSteps, *step)
	}
}

func compareFundsSteps(a, b FundsStep) int {
	return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency),
		strings.Compare(string(a.Class), string(b.Class)), strings.Compare(a.Type, b.Type))
}
