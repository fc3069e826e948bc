package limits

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
)

// Switch names a part of every server that an operator can turn off.
type Switch string

// The switches.
const (
	Reports        Switch = "reports"
	Events         Switch = "events"
	Orders         Switch = "orders"
	UserRate       Switch = "user_rate"
	AddressRate    Switch = "address_rate"
	Shedding       Switch = "shedding"
	RedisAdmission Switch = "redis_admission"
	QueuedOrders   Switch = "queued_orders"
)

// SwitchState is how a switch stands. It has an author once it has been flipped.
type SwitchState struct {
	Name    string    `json:"name"`
	On      bool      `json:"on"`
	Meaning string    `json:"meaning"`
	At      time.Time `json:"at,omitzero"`
	Author  string    `json:"author,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

var unflipped = []SwitchState{
	{Name: string(Reports), On: true, Meaning: "serve reports, tickets and the event feed"},
	{Name: string(Events), On: true, Meaning: "deliver events to the shop"},
	{Name: string(Orders), On: true, Meaning: "take new orders"},
	{Name: string(UserRate), On: true, Meaning: "enforce limits.user_rate, if it is set"},
	{Name: string(AddressRate), On: true, Meaning: "enforce limits.address_rate, if it is set"},
	{Name: string(Shedding), On: true, Meaning: "enforce limits.concurrency and limits.queue"},
	{Name: string(RedisAdmission), On: true, Meaning: "admit a sale's orders through Redis, if there is one"},
	{Name: string(QueuedOrders), On: true, Meaning: "honour Prefer: respond-async"},
}

var errNoSwitch = refusal.New(refusal.NotFound, "switch_not_found", "there is no such switch; the switches are "+
	strings.Join(batch.Column(unflipped, func(s *SwitchState) string { return s.Name }), ", "))

// On reports how a switch stood when this server last looked.
func (l *Limiter) On(name Switch) bool {
	off := l.off.Load()
	return off == nil || !slices.Contains(*off, name)
}

// Refresh looks at the switches again.
func (l *Limiter) Refresh(ctx context.Context) error {
	_, err := l.Switches(ctx)
	return err
}

// Switches reads every switch. Readers take turns, so that an older reading never replaces a newer.
func (l *Limiter) Switches(ctx context.Context) ([]SwitchState, error) {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	switches := slices.Clone(unflipped)
	var off []Switch
	var last SwitchState
	rows, _ := l.Pool.Query(ctx, `SELECT DISTINCT ON (name) name, is_on, at, author, reason FROM switch_history ORDER BY name, id DESC`)
	_, err := pgx.ForEachRow(rows, []any{&last.Name, &last.On, &last.At, &last.Author, &last.Reason}, func() error {
		if i := indexOf(last.Name); i >= 0 { // a newer release may know more
			last.Meaning, last.At = switches[i].Meaning, last.At.UTC()
			switches[i] = last
		}
		if !last.On {
			off = append(off, Switch(last.Name))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	l.off.Store(&off)
	return switches, nil
}

// Flip sets a switch: on this server at once, and on the others when they next look.
func (l *Limiter) Flip(ctx context.Context, name string, on bool, author, reason string) (SwitchState, error) {
	if indexOf(name) < 0 {
		return SwitchState{}, errNoSwitch
	}
	if err := refusal.CheckText("reason", reason, 200); err != nil {
		return SwitchState{}, err
	}
	_, err := l.Pool.Exec(ctx, recordFlip, name, on, l.Now(), author, reason)
	if err != nil {
		return SwitchState{}, err
	}
	switches, err := l.Switches(ctx)
	if err != nil {
		return SwitchState{}, err
	}
	return switches[indexOf(name)], nil
}

const recordFlip = `INSERT INTO switch_history (name, is_on, at, author, reason) VALUES ($1, $2, $3, $4, $5)`

// TurnOff turns a switch off in the caller's transaction, with no server at hand.
func TurnOff(ctx context.Context, tx pgx.Tx, name Switch, at time.Time, author, reason string) error {
	_, err := tx.Exec(ctx, recordFlip, name, false, at, author, reason)
	return err
}

func indexOf(name string) int {
	return slices.IndexFunc(unflipped, func(s SwitchState) bool { return s.Name == name })
}
