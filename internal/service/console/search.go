package console

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// searchedDays is how far back the files are searched, unless the person or an order's own date says otherwise.
const searchedDays = 7

func (c *Console) searchRoutes() []route {
	return []route{
		{path: "/search", role: staff.View, show: c.search},
		{path: "/lines", role: staff.View, slow: true, show: c.findLines},
	}
}

type searchPage struct {
	ID          string
	Orders      []orderStory
	Tickets     ticketflow.Page
	First, Last reconcile.Day
	LinesPath   string
}

type orderStory struct {
	fsm.Order
	Steps []storyStep
}

type storyStep struct {
	At          time.Time
	What, Where string
	Amount      string
	By          string
}

func (c *Console) search(v *visit) (err error) {
	// An id that is copied from WeChat Pay's bill starts with a backtick.
	p := searchPage{ID: strings.TrimLeft(v.Query("q"), "`'#"), First: v.Today() - searchedDays, Last: v.Today() - 1}
	if p.ID == "" {
		return v.render("search", v.say("Search"), p)
	}
	if p.Orders, err = c.stories(v, p.ID); err != nil {
		return err
	}
	sought := p.ID
	if len(p.Orders) == 1 {
		sought = p.Orders[0].ID
	}
	if p.Tickets, err = c.Desk.List(v, ticketflow.Filter{State: "all", Search: sought}, string(tickets.Newest), "", ticketsPerPage); err != nil {
		return err
	}
	if len(p.Orders) > 0 && len(p.Orders[0].Steps) > 0 {
		p.First = reconcile.DayOf(p.Orders[0].Steps[0].At.In(c.Zone))
		p.Last = min(p.First+searchedDays-1, v.Today())
	} else if len(p.Tickets.Tickets) > 0 {
		p.Last = reconcile.DayOf(p.Tickets.Tickets[0].OpenedAt.In(c.Zone))
		p.First = p.Last - searchedDays + 1
	}
	if v.Query("first") != "" {
		if p.First, p.Last, err = v.searchedDays(); err != nil {
			return err
		}
	}
	p.LinesPath = Root + "/lines?" + url.Values{"q": {p.ID}, "first": {p.First.String()}, "last": {p.Last.String()}}.Encode()
	return v.render("search", v.say("Search"), p)
}

func (v *visit) searchedDays() (first, last reconcile.Day, _ error) {
	first, badFirst := parseDay("first", v.Query("first"))
	last, badLast := parseDay("last", v.Query("last"))
	return first, last, cmp.Or(badFirst, badLast)
}

func (c *Console) stories(v *visit, id string) (stories []orderStory, _ error) {
	ids, err := c.Machine.OrdersKnownAs(v, id)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		story, err := c.Machine.Order(v, id)
		if err != nil && !errors.Is(err, fsm.ErrOrderNotFound) { // a payment may have no order
			return nil, err
		}
		story.ID = id
		stories = append(stories, orderStory{story.Order, v.stepsOf(story)})
	}
	return stories, nil
}

// stepsOf lists causes before their effects, which a stable sort keeps for the rows of one commit.
func (v *visit) stepsOf(story fsm.OrderDetail) (steps []storyStep) {
	status := func(code string) string { return text.Statuses.In(v.language, code) }
	account := func(name string) string { return text.Accounts.In(v.language, name) }
	for _, p := range story.Payments {
		what := v.say("Payment on %s: %s", account(p.Account), text.PaymentStatuses.In(v.language, string(p.Status)))
		steps = append(steps, storyStep{At: p.RecordedAt, What: what, Where: p.TransactionID, Amount: amount(p.Amount, p.Currency)})
	}
	for _, r := range story.Refunds {
		steps = append(steps, storyStep{r.CreatedAt, v.say("Refund asked of %s", account(r.Account)), r.ID, amount(-r.Amount, r.Currency), r.Origin.Author})
		if r.Status != fsm.RefundPending {
			steps = append(steps, storyStep{At: r.FinishedAt, What: v.say("Refund: %s", status(string(r.Status))), Where: r.ID})
		}
	}
	for _, step := range story.History {
		steps = append(steps, storyStep{At: step.At, What: v.say("Order: %s", status(string(step.To))), By: step.Origin.Author})
	}
	for _, f := range story.Flow {
		steps = append(steps, storyStep{At: f.At, What: v.say("Stock: %s", status(string(f.Kind))), Where: number(f.Quantity) + " × " + f.SKU, By: f.Origin.Author})
	}
	for _, a := range story.Attempts {
		steps = append(steps, storyStep{At: a.StartedAt, What: v.say("Payment started on %s", account(a.Account))})
	}
	slices.SortStableFunc(steps, func(a, b storyStep) int { return a.At.Compare(b.At) })
	return steps
}

type linesPage struct {
	First, Last reconcile.Day
	Excerpts    []nightly.Excerpt
	More        bool
}

// findLines is a page by itself, which the script also sets into others, since reading a day's files may take seconds.
func (c *Console) findLines(v *visit) (err error) {
	var p linesPage
	ids := v.request.URL.Query()["q"]
	if p.First, p.Last, err = v.searchedDays(); err != nil {
		return err
	} else if len(ids) > 3 {
		return refusal.ErrInvalidField.With("must name at most %d", 3).At("q")
	}
	if p.Excerpts, p.More, err = c.Files.FindLines(v, ids, p.First, p.Last); err != nil {
		return err
	}
	return v.render("lines", v.say("Source lines"), p)
}
