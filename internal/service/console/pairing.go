package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
)

const looseShown = 50

func (c *Console) pairingRoutes() []route {
	return []route{
		{path: "/pairing", role: staff.View, show: c.showPairing},
		{path: "/pairing", role: staff.Operate, slow: true, show: c.showPairing, act: c.pair},
	}
}

// record is one row of either side.
type record struct {
	Value    string // what its box sends: ticket/ID, or a credit's key
	TicketID int64
	Day      reconcile.Day
	Name     string
	Detail   string
	Account  string
	Amount   int64
	Currency string
}

type suggestedPair struct {
	Books, Money record
	Basis        reconcile.Basis
	Difference   int64
}

type pairingPage struct {
	Suggested            []suggestedPair
	Books, Money         []record
	MoreBooks, MoreMoney bool
	Limits               string
}

func (c *Console) showPairing(v *visit) error {
	left, err := c.Runs.Pairables(v)
	if err != nil {
		return err
	}
	loose, err := c.Desk.Unpaired(v, left, v.Query("books"), v.Query("money"), looseShown)
	if err != nil {
		return err
	}
	p := pairingPage{MoreBooks: loose.MoreBooks, MoreMoney: loose.MoreMoney, Limits: c.approvalLimits()}
	for _, match := range loose.Suggested {
		pair := suggestedPair{Books: v.recordOf(match.Books), Money: v.recordOf(match.Money), Basis: match.Books.Finding.Suggestion.Basis}
		pair.Difference = pair.Money.Amount - pair.Books.Amount
		p.Suggested = append(p.Suggested, pair)
	}
	for _, l := range loose.Books {
		p.Books = append(p.Books, v.recordOf(l))
	}
	for _, l := range loose.Money {
		p.Money = append(p.Money, v.recordOf(l))
	}
	return v.render("pairing", v.say("Pairing"), p)
}

func (v *visit) recordOf(l ticketflow.Loose) (r record) {
	if credit := l.Credit; credit != nil {
		r = record{
			Value: credit.Key, Day: credit.Day, Name: cmp.Or(credit.Counterparty, credit.ID, v.say("Unclaimed credit")),
			Detail: strings.TrimSpace(credit.Reference + " " + credit.Text), Account: credit.Account, Amount: credit.Amount, Currency: credit.Currency,
		}
	} else {
		f := l.Finding
		r = record{
			Value: "ticket/" + strconv.FormatInt(l.TicketID, 10), TicketID: l.TicketID, Day: f.Day, Name: cmp.Or(f.OrderID, f.TransactionID, f.RefundID),
			Detail: v.kind(f.Kind), Account: f.Account, Amount: f.Amount, Currency: f.Currency,
		}
	}
	return r
}

func (c *Console) pair(v *visit) (string, error) {
	books, found := v.sent["books"], v.sent["money"]
	if len(books) == 0 || len(found) == 0 {
		return "", refusal.New(refusal.Invalid, "none_ticked", "tick at least one record on each side").At("with")
	}
	id, _ := strconv.ParseInt(strings.TrimPrefix(books[0], "ticket/"), 10, 64) // what is no number names no ticket
	paired, err := c.Desk.Pair(v, id, v.Person, slices.Concat(books[1:], found), v.typed("reason"))
	if err != nil {
		return "", err
	}
	if paired.Proposal != "" {
		v.tellChange(paired)
	} else {
		v.tell("Paired, and closed with ticket %d. The next run compares them.", id)
	}
	return v.Here(), nil
}
