package ticketflow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

// fewestForShare keeps a quiet day from tripping the brake: one lost notice in ten orders is 10%, and no alarm.
const fewestForShare = 10

var errAccountNotFound = refusal.New(refusal.NotFound, "account_not_found", "there is no such account")

// tally sums a run's new findings of one kind and currency under one brake.
type tally struct {
	Account        string
	Kind           kinds.Kind
	Currency       string
	Count          int64
	Contradictions int64 // records that the books took at another amount than the bill gives
	Amount         int64
}

func (f *filing) brakesFor(tallies []tally) (changes []brake.Change) {
	records, byAccount := map[string]int64{brake.Stock: f.result.Counts.Orders}, map[string][]tally{}
	for _, bridge := range f.result.Bridges {
		records[bridge.Account] += max(bridge.Books.Count, bridge.Statement.Count)
	}
	for _, t := range tallies {
		byAccount[t.Account] = append(byAccount[t.Account], t)
	}
	for _, account := range slices.Sorted(maps.Keys(byAccount)) {
		if why := whyBrake(byAccount[account], records[account], f.limits); why != "" {
			reason := fmt.Sprintf("The run of %s found %s.", f.result.To, why)
			changes = append(changes, brake.Change{Account: account, Engaged: true, At: f.now, Author: fsm.System, Reason: reason})
		}
	}
	return changes
}

// whyBrake names the first limit that an account's findings pass, or gives "".
func whyBrake(tallies []tally, records int64, limits BrakeLimits) string {
	var count int64
	sums := map[string]int64{}
	for _, t := range tallies {
		if t.Contradictions > 0 {
			return fmt.Sprintf("%d of %s", t.Contradictions, t.Kind)
		}
		if count += t.Count; t.Kind.RisksMoney() {
			sums[t.Currency] += t.Amount
		}
	}
	if count > int64(limits.MaxFindings) {
		return fmt.Sprintf("%d findings, more than brake.max_findings", count)
	}
	if count >= fewestForShare && count*1_000_000 > records*int64(limits.MaxShare) {
		return fmt.Sprintf("%d findings in %d records, more than brake.max_share", count, records)
	}
	for _, currency := range slices.Sorted(maps.Keys(sums)) {
		if !limits.MaxAmount.allows(sums[currency], currency) {
			return fmt.Sprintf("findings of %s, more than brake.max_amount, %s", inWords(sums[currency], currency), limits.MaxAmount.inWords(currency))
		}
	}
	return ""
}

// Brakes gives every account's brake, the one on stock, and those of the frozen wallets.
func (d *Desk) Brakes(ctx context.Context) ([]brake.Status, error) {
	return brake.Statuses(ctx, d.config.Pool, append(slices.Clone(d.config.Accounts), brake.Stock))
}

// MoveBrake sets or releases a brake for a person, and tells the alert targets. If it was so already, nothing changes.
func (d *Desk) MoveBrake(ctx context.Context, change brake.Change) (brake.Status, error) {
	if err := checkWords("reason", change.Reason); err != nil {
		return brake.Status{}, err
	}
	if _, err := d.brakeOf(ctx, change.Account); err != nil {
		return brake.Status{}, err
	}
	change.At = d.config.Now()
	err := d.transact(ctx, func(tx pgx.Tx) error {
		if moved, err := brake.Apply(ctx, tx, change); err != nil || !moved {
			return err
		}
		if !change.Engaged {
			if err := d.config.Machine.ResumeRefunds(ctx, tx, change.Account); err != nil {
				return err
			}
		}
		if err := d.announce(ctx, tx, change); err != nil {
			return err
		}
		return d.config.Alert(ctx, tx, d.brakeAlert(change))
	})
	if err != nil {
		return brake.Status{}, err
	}
	return d.brakeOf(ctx, change.Account)
}

func (d *Desk) brakeOf(ctx context.Context, account string) (brake.Status, error) {
	known := append(slices.Clone(d.config.Accounts), brake.Stock)
	if brake.IsOnWallet(account) {
		if err := refusal.CheckText("account", account, 255); err != nil {
			return brake.Status{}, err
		}
		known = append(known, account)
	}
	statuses, err := brake.Statuses(ctx, d.config.Pool, known)
	if err != nil {
		return brake.Status{}, err
	}
	var names []string
	for _, status := range statuses {
		if status.Account == account {
			return status, nil
		}
		if !brake.IsOnWallet(status.Account) {
			names = append(names, status.Account)
		}
	}
	return brake.Status{}, errAccountNotFound.With("there is no account %.64q; the brakes are: %s, and user:ID for a wallet", account, strings.Join(names, ", "))
}

func (d *Desk) brakeAlert(change brake.Change) alerts.Message {
	severity, title := alerts.Info, text.BrakeReleased
	if change.Engaged {
		severity, title = alerts.High, text.BrakeSet
	}
	return alerts.Message{
		ID:       fmt.Sprintf("brake/%s/%t/%d", change.Account, change.Engaged, change.At.UnixMicro()),
		Severity: severity, Title: title.In(text.Language(d.config.Language), change.Author, change.Account), Text: change.Reason, Page: "/approvals#brakes",
	}
}
