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
	DefaultPayoutDays = 3
)

// Options says what to reconcile. Day and Zone are needed.
type Options struct {
	Day     Day
	LastDay Day // if set, the days from Day to LastDay run in turn, each with the carry of the one before
	Zone    *time.Location

	// Books says which tables are given. One that is given may be empty; a leg that lacks one is not checked.
	Books Books
	// BooksUntil is the last day that the books show, if that is after the run. A refund with no date may be of any day until then.
	BooksUntil Day

	Grace       time.Duration   // how near to the day's end a record may wait; zero means DefaultGrace, negative means none
	PayoutDays  int             // the working days after a payout in which the bank must credit it; zero means DefaultPayoutDays
	FeeRates    map[string]Rate // by account; with none, a fee is checked against the rate that its own line states
	FeeTerms    []FeeTerm       // rates that start on a date or are for one product; they outrank FeeRates
	Tolerance   Tolerance       // a pair that differs by no more than this is no finding
	ExpectFunds []string        // types of fund-flow row that are this merchant's ordinary business

	Decisions  []Decision // what people decided; with a [Part], give them to [Result.Decide] after [Merge] instead
	NoCarryOut bool       // the carry will not be kept, so what waits at the end makes the result incomplete

	Scope         Scope            // for every account
	AccountScopes map[string]Scope // in place of Scope, for these accounts' records

	// Matched, if it is set, is given each pair that agrees, from several goroutines at once.
	Matched func(Match) `flat:"-"`

	Carry *Carry // what the day before left, if anything
	Part  Part   // which share of the work this engine does

	Memory  int64  // the bytes of rows to hold before spilling to disk; zero means half of DefaultMemory
	TempDir string // where to make the spill folder; empty means the system's
	Workers int    // zero means one for each core

	// Abridge keeps the result within Memory too, however much is found. It is then as [Result.Abridged] gives it, its carry
	// is as [OpenCarry] gives one, and it must be closed.
	Abridge bool
	// Cluster, if it is set, does the matching.
	Cluster Cluster `flat:"-"`

	byRulesAlone bool // for the test of ordinary.go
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
type Books struct {
	Orders, Items, Refunds, Stock bool // Orders covers top-ups too, and Items the goods on the orders' own rows
	// AllRefunds says that the refunds are all those of the orders given, and not only those of the period.
	AllRefunds bool
	// ExactPayments says that the books are the order service's: each transaction id is its channel's own word, so a line with
	// another is a second payment.
	ExactPayments bool
}

// Scope sets records aside by the start of their order id.
type Scope struct {
	OnlyPrefixes   []string // if any, an id must start with one
	IgnorePrefixes []string
}

// Tolerance is an amount in ten-thousandths of any currency's main unit: 0.05 is 500.
type Tolerance int64

const toleranceDigits = 4

// ParseTolerance reads an amount such as 0.05.
func ParseTolerance(text string) (Tolerance, error) {
	amount, err := money.Parse(text, toleranceDigits)
	if err != nil || amount < 0 {
		return 0, fmt.Errorf("%q is not an amount of zero or more, such as 0.05", text)
	}
	return Tolerance(amount), nil
}

func (t Tolerance) String() string { return strings.TrimSuffix(Rate(t).String(), "%") } // both have four decimals

// allows reports whether a difference, in minor units, is within the tolerance.
func (t Tolerance) allows(difference int64, currency string) bool {
	if t == 0 || difference == 0 {
		return difference == 0
	}
	most := int64(t)
	for digits, _ := money.Digits(currency); digits < toleranceDigits; digits++ {
		most /= 10
	}
	return abs(difference) <= most
}
