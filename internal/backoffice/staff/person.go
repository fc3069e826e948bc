// Package staff knows who may do what.
package staff

import (
	"context"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
)

// Role is what a token allows.
type Role string

// The roles. Each person's role includes those above it; the shop's stands apart.
const (
	View    Role = "view"
	Operate Role = "operate"
	Approve Role = "approve"
	Shop    Role = "shop"
)

// Includes reports whether a person with the role may do all that the other role allows.
func (r Role) Includes(other Role) bool {
	ranks := []Role{View, Operate, Approve}
	return slices.Contains(ranks, other) && slices.Index(ranks, r) >= slices.Index(ranks, other)
}

// Person is the holder of a token.
type Person struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// Same reports whether two names are one person's.
func Same(a, b string) bool { return strings.EqualFold(a, b) }

// isReserved reports whether history would show a name as the service's or the shop's own doing.
func isReserved(name string) bool { return Same(name, "system") || Same(name, "shop") }

// Local is the operating-system user. Whoever can open the database could change any row, so has every role.
func Local() Person {
	name := "uid" + strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil && current.Username != "" && !isReserved(current.Username) {
		name = current.Username
	}
	return Person{Name: name, Role: Approve}
}

type vouchedKey struct{}

// Vouch makes requests with this context a person's, with no token. A request from the network cannot carry it.
func Vouch(ctx context.Context, person Person) context.Context {
	return context.WithValue(ctx, vouchedKey{}, person)
}

// Vouched gives the person that Vouch put in the context.
func Vouched(ctx context.Context) (Person, bool) {
	person, ok := ctx.Value(vouchedKey{}).(Person)
	return person, ok
}
