package reconcile

import (
	"slices"
	"strings"
)

// listChecks says what was and was not checked, today and on the days before.
func (r *run) listChecks() {
	carry := r.result.Carry
	if r.options.Carry != nil {
		// A bank statement that reaches back makes up for the days that had none.
		carry.NotChecked = slices.DeleteFunc(slices.Clone(r.options.Carry.NotChecked), func(missed NotChecked) bool {
			return missed.Leg == LegBank && missed.Day >= r.on(r.first).bankSince()
		})
		r.warnOfEarlierDays(carry.NotChecked)
	}
	for day := range r.totals.missed {
		if day.Account != ChannelWallet { // no later run could be given its statement
			carry.NotChecked = append(carry.NotChecked, day)
		}
	}
	if r.options.Part != PartSettlement {
		r.checkBooks()
	}
	if r.options.Part != PartOrders {
		r.checkSettlement()
	}
}

func (r *run) warnOfEarlierDays(earlier []NotChecked) {
	days := map[string][]Day{}
	for _, missed := range earlier {
		days[missed.Account] = append(days[missed.Account], missed.Day)
	}
	for account, days := range days {
		slices.Sort(days)
		count := int64(len(slices.Compact(days)))
		r.result.Warnings = append(r.result.Warnings, Warning{Code: WarnEarlierDayNotChecked, Account: account, Day: days[0], Count: count})
	}
}

// check asks, for each day, which input is missing.
func (r *run) check(leg Leg, account string, missing func(*today) string) Check {
	c := Check{Leg: leg, Account: account}
	for i := range r.days {
		t := &r.days[i]
		if role := missing(t); role != "" {
			c.Missing, c.Days = role, append(c.Days, t.day)
			c.InBooks = c.InBooks || leg != LegSettlement && leg != LegBank && r.totals.missed[NotChecked{account, leg, t.day}]
		}
	}
	c.Checked = len(c.Days) == 0
	for _, sum := range r.totals.unchecked {
		if sum.account == account && sum.leg == leg {
			c.addDue(sum.Sum)
		}
	}
	return c
}

func (c *Check) addDue(sums ...Sum) {
	if len(sums) > 0 {
		c.Due = addSums(c.Due, sums...)
	}
}

func addSums(to []Sum, more ...Sum) []Sum {
	return fold(slices.Concat(to, more), func(a, b Sum) int { return strings.Compare(a.Currency, b.Currency) }, func(a, b *Sum) { a.add(b.Total) })
}

// need is an input and whether it was given.
type need struct {
	role  string
	given bool
}

func firstMissing(needs ...need) string {
	for _, n := range needs {
		if !n.given {
			return n.role
		}
	}
	return ""
}

func (r *run) checkBooks() {
	books := r.options.Books
	orders := need{RoleOrders, books.Orders}
	for _, a := range r.accounts {
		payments := r.check(LegPayments, a.name, func(t *today) string {
			return firstMissing(orders, need{RoleStatement, t.has(a, CoversPayments)})
		})
		refunds := r.check(LegRefunds, a.name, func(t *today) string {
			return firstMissing(orders, need{RoleStatement, t.has(a, CoversRefunds)}, need{RoleRefunds, books.Refunds || t.figures})
		})
		// Unpaid orders may name no account, and a bank statement never shows refunds.
		named := a.name != "" && !a.implied
		if named || payments.InBooks {
			r.result.Checks = append(r.result.Checks, payments)
		}
		if named && a.channel != ChannelBank || refunds.InBooks {
			r.result.Checks = append(r.result.Checks, refunds)
		}
	}
	r.result.Checks = append(r.result.Checks, r.check(LegStock, "", func(*today) string {
		return firstMissing(orders, need{RoleStock, books.Stock}, need{RoleItems, books.Items})
	}))
}

// checkSettlement lists the accounts that have a statement, and that have a fund flow or pay out without one.
func (r *run) checkSettlement() {
	for _, a := range r.accounts {
		var given Coverage
		for _, day := range a.covers {
			given |= day
		}
		source := func(t *today) need { return need{RoleFunds, t.has(a, CoversFunds)} }
		switch {
		case given == 0:
			continue
		case a.traits.Settles == SettlesByDailyNet:
			source = func(t *today) need { return need{RoleStatement, t.has(a, CoversTrades)} }
		case a.traits.Settles == SettlesByFundFlow || given&CoversFunds != 0:
			r.result.Checks = append(r.result.Checks, r.check(LegSettlement, a.name, func(t *today) string {
				return firstMissing(source(t), need{RoleStatement, t.has(a, CoversTrades)})
			}))
		default:
			continue
		}
		r.result.Checks = append(r.result.Checks, r.check(LegBank, a.name, func(t *today) string {
			return firstMissing(source(t), need{RoleBank, t.hasBank()})
		}))
	}
}
