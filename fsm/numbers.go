package fsm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// A channel knows an attempt by a number. An order's first attempt on an account has the order's id for it. Any other has
// the start of the id, so that a person can tell whose it is, then numberMark and a tag. That shape spares ordinary ids a look-up.
const (
	numberMark   = "__"
	numberTag    = 10 // characters of Base32
	numberPrefix = 32 - len(numberMark) - numberTag
)

// HasOwnNumberShape reports whether text could be a number that an attempt was given in place of its order's id.
func HasOwnNumberShape(text string) bool {
	mark := len(text) - numberTag - len(numberMark)
	return mark > 0 && text[mark:mark+len(numberMark)] == numberMark && refusal.CheckChannelID("", text) == nil
}

// numberFor gives "" for an attempt that can go by its order's id.
func numberFor(orderID string, a Attempt) string {
	if a.sequence == 1 && refusal.CheckChannelID("", orderID) == nil && !HasOwnNumberShape(orderID) {
		return ""
	}
	// The terms are part of it, so that a database restored from a backup does not use a number again for other content.
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d", orderID, a.Account, a.sequence, a.terms))
	prefix := strings.ReplaceAll(orderID[:min(len(orderID), numberPrefix)], "-", "_")
	return prefix + numberMark + base32.StdEncoding.EncodeToString(digest[:])[:numberTag]
}

// Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// OrdersOfNumbers gives the order of each of the numbers that an attempt has for its own.
func OrdersOfNumbers(ctx context.Context, db Querier, numbers []string) (map[string]string, error) {
	return readNumbers(ctx, db, "number", numbers)
}

// NumbersOfOrders gives, by number, the order of each of the orders' attempts that has a number of its own.
func NumbersOfOrders(ctx context.Context, db Querier, orderIDs []string) (map[string]string, error) {
	return readNumbers(ctx, db, "order_id", orderIDs)
}

func readNumbers(ctx context.Context, db Querier, column string, values []string) (map[string]string, error) {
	orders := map[string]string{}
	var number, orderID string
	// Planned each time, since a plan from when the table was small would scan it.
	rows, _ := db.Query(ctx, `SELECT number, order_id FROM attempts WHERE number <> '' AND `+column+` = ANY($1)`, pgx.QueryExecModeExec, values)
	_, err := pgx.ForEachRow(rows, []any{&number, &orderID}, func() error {
		orders[number] = orderID
		return nil
	})
	return orders, err
}

// OrderOfNumber gives the id of the order that a channel knows by a number. Text that is no attempt's own number is taken for an id.
func (m *Machine) OrderOfNumber(ctx context.Context, number string) (string, error) {
	if !HasOwnNumberShape(number) {
		return number, nil
	}
	orders, err := OrdersOfNumbers(ctx, m.pool, []string{number})
	return cmp.Or(orders[number], number), err
}
