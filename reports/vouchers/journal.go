// Package vouchers turns what a run found into an accountant's vouchers.
//
// [Book] gives a [Journal] of entries between roles, which know no ledger. [Write] gives each role its code from a [Chart],
// splits off the tax, and writes the vouchers in a ledger's layout.
package vouchers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/reconcile"
)

// Role is the part that a ledger's account plays in the entries.
type Role string

// The roles.
const (
	Channel     Role = "channel"      // the balance at a channel
	InTransit   Role = "in_transit"   // payouts on their way to the bank
	Bank        Role = "bank"         // a bank account
	Clearing    Role = "clearing"     // trades that the channel's balance does not show yet
	OtherFunds  Role = "other_funds"  // movements that are no trade of this shop's, for the accountant to place
	Suspense    Role = "suspense"     // differences that nobody has decided
	StoredValue Role = "stored_value" // what customers have paid in and not spent
	Tax         Role = "tax"
	FeesPayable Role = "fees_payable" // fees that are billed by the month
	Revenue     Role = "revenue"      // with its tax, until a chart splits that off
	Gain        Role = "gain"         // overs that were written off
	Fees        Role = "fees"
	Loss        Role = "loss" // shorts that were written off
)

var roles = []Role{Channel, InTransit, Bank, Clearing, OtherFunds, Suspense, StoredValue, Tax, FeesPayable, Revenue, Gain, Fees, Loss}

// Purpose says why money moved. The catalogue has the words for each.
type Purpose struct {
	Event string         `json:"event"`
	Kind  reconcile.Kind `json:"kind,omitempty"` // of the findings that it is about
}

// Posting is one line of an entry.
type Posting struct {
	Purpose
	Role    Role   `json:"role"`
	Account string `json:"account"`
	Amount  int64  `json:"amount"` // a debit is positive, and a credit negative
}

// Entry is one account's postings of one day, in one currency. They add up to zero.
type Entry struct {
	Day      reconcile.Day `json:"day"`
	For      reconcile.Day `json:"for,omitzero"` // the closed day that it corrects, if it does
	Account  string        `json:"account"`
	Currency string        `json:"currency"`
	Run      string        `json:"run"`
	Postings []Posting     `json:"postings"`
}

// Gap names days on which an input was lacking. What only that input could show is not booked.
type Gap struct {
	Account string          `json:"account,omitempty"`
	Missing string          `json:"missing"` // an input's role, or MissingRun
	Days    []reconcile.Day `json:"days"`
}

// MissingRun is what a [Gap] lacks if its days have no run that vouchers can be made from.
const MissingRun = "run"

// Journal is the entries of some days.
type Journal struct {
	To      reconcile.Day `json:"to"` // the last of them
	Entries []Entry       `json:"entries"`
	Gaps    []Gap         `json:"gaps"`
}

// add puts an amount on the line that has the posting's purpose, role and account.
func (e *Entry) add(p Posting) {
	at := slices.IndexFunc(e.Postings, func(other Posting) bool { other.Amount = p.Amount; return other == p })
	switch {
	case p.Amount == 0:
	case at < 0:
		e.Postings = append(e.Postings, p)
	case e.Postings[at].Amount == -p.Amount:
		e.Postings = slices.Delete(e.Postings, at, at+1)
	default:
		e.Postings[at].Amount += p.Amount
	}
}

// Add takes the entries and gaps of further days.
func (j *Journal) Add(other Journal) {
	j.To, j.Entries = max(j.To, other.To), append(j.Entries, other.Entries...)
	slices.SortStableFunc(j.Entries, compareEntries)
	for _, gap := range other.Gaps {
		j.addGap(gap)
	}
}

// Between gives the part that is of some days.
func (j Journal) Between(from, to reconcile.Day) Journal {
	isOutside := func(day reconcile.Day) bool { return day < from || day > to }
	part := Journal{To: min(j.To, to), Entries: slices.DeleteFunc(slices.Clone(j.Entries), func(e Entry) bool { return isOutside(e.Day) })}
	for _, gap := range j.Gaps {
		if gap.Days = slices.DeleteFunc(slices.Clone(gap.Days), isOutside); len(gap.Days) > 0 {
			part.Gaps = append(part.Gaps, gap)
		}
	}
	return part
}

func (j *Journal) addGap(gap Gap) {
	at := slices.IndexFunc(j.Gaps, func(g Gap) bool { return g.Account == gap.Account && g.Missing == gap.Missing })
	if at < 0 {
		at, j.Gaps = len(j.Gaps), append(j.Gaps, Gap{Account: gap.Account, Missing: gap.Missing})
	}
	j.Gaps[at].Days = slices.Compact(slices.Sorted(slices.Values(slices.Concat(j.Gaps[at].Days, gap.Days))))
}

func compareEntries(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.For, b.For), strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency))
}

// Corrections gives the entries, dated on an open day, that lead from what was booked for a closed day to what its newest run says.
func Corrections(closed, on reconcile.Day, run string, booked, newest []Entry) []Entry {
	var late entries
	take := func(list []Entry, sign int64) {
		for _, e := range list {
			if cmp.Or(e.For, e.Day) != closed {
				continue
			}
			correction := late.of(Entry{Day: on, For: closed, Account: e.Account, Currency: e.Currency, Run: run})
			for _, p := range e.Postings {
				p.Amount *= sign
				correction.add(p)
			}
		}
	}
	take(newest, 1)
	take(booked, -1)
	return late.list()
}

// entries gathers one entry for each day, account and currency.
type entries map[entryKey]*Entry

type entryKey struct {
	day, corrects     reconcile.Day
	account, currency string
}

func (all *entries) of(head Entry) *Entry {
	if *all == nil {
		*all = entries{}
	}
	at := entryKey{head.Day, head.For, head.Account, head.Currency}
	if (*all)[at] == nil {
		(*all)[at] = &head
	}
	return (*all)[at]
}

func (all *entries) list() (list []Entry) {
	for _, e := range *all {
		if len(e.Postings) > 0 {
			list = append(list, *e)
		}
	}
	slices.SortFunc(list, compareEntries)
	return list
}
