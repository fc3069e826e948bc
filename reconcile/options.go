package reconcile

import (
	"fmt"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/money"
)

// Defaults for [Options].
const (
	DefaultGrace      = 10 * time.Minute
	DefaultMemory     = 1 << 30
	DefaultPayoutDays = 3 // a Friday's payout reaches the bank on Monday
)

// Options says what to reconcile. Day and Zone are needed.
type Options struct {
	Day     Day
	LastDay Day // if set, the days from Day to LastDay run in turn, each with the carry of the one before
	Zone    *time.Location

	// Books says which tables are given. One that is given may be empty; a leg that lacks one is not checked.
	Books Books

	Grace      time.Duration   // how near to the day's end a record may wait; zero means DefaultGrace, negative means none
	PayoutDays int             // the days after a payout in which the bank must credit it; zero means DefaultPayoutDays
	FeeRates   map[string]Rate // by account

	Scope         Scope            // for every account
	AccountScopes map[string]Scope // in place of Scope, for these accounts' records

	Carry *Carry // what the day before left, if anything
	Part  Part   // which share of the work this engine does

	Memory  int64  // the bytes of rows to hold before spilling to disk; zero means half of DefaultMemory
	TempDir string // where to make the spill folder; empty means the system's
	Workers int    // zero means one for each core
}

// Part lets several engines share a run. [Merge] joins their results.
type Part uint8

// The parts of a run. Give each every statement's description with its days stated, since its rows may not show them.
const (
	PartAll Part = iota
	// PartOrders judges some of the orders, chosen in any way: give it all of their rows, and of the carry only their Orders.
	// Its lines must name their orders.
	PartOrders
	// PartSettlement follows the money to the bank: give it every line and movement, no books, and the carry without Orders.
	PartSettlement
)

// Books names the tables of the books.
type Books struct{ Orders, Items, Refunds, Stock bool }

// Scope sets records aside by the start of their order id.
type Scope struct {
	OnlyPrefixes   []string // if any, an id must start with one
	IgnorePrefixes []string
}

// Rate is a fee rate in millionths: 0.6% is 6000.
type Rate int64

const wholeRate = 1_000_000

// ParseRate reads a percentage such as 0.6%.
func ParseRate(text string) (Rate, error) {
	number, percent := strings.CutSuffix(text, "%")
	millionths, err := money.Parse(number, 4)
	if !percent || err != nil || millionths < 0 || millionths > wholeRate {
		return 0, fmt.Errorf("%q is not a percentage from 0%% to 100%% with at most four decimals, such as 0.6%%", text)
	}
	return Rate(millionths), nil
}

func (r Rate) String() string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%04d", r/10000, r%10000), "0"), ".") + "%"
}
