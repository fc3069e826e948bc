package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/api"
	"github.com/reconctl/reconctl/internal/people"
	"github.com/reconctl/reconctl/internal/refusal"
)

// Who may call a route.
var (
	shopOnly        = []people.Role{people.Shop}
	shopOrOperators = []people.Role{people.Shop, people.Operate, people.Approve}
	anyToken        = []people.Role{people.Shop, people.View, people.Operate, people.Approve}
	viewers         = []people.Role{people.View, people.Operate, people.Approve}
	operators       = []people.Role{people.Operate, people.Approve}
	approvers       = []people.Role{people.Approve}
)

var errForbidden = refusal.New(refusal.Forbidden, "forbidden", "this token's role does not allow it")

// tokenHash has one length, so that comparing tokens tells nothing of their lengths either.
type tokenHash [sha256.Size]byte

func hashToken(token string) tokenHash { return sha256.Sum256([]byte(token)) }

func (s *server) authorise(c *call, roles []people.Role) (err error) {
	if roles == nil {
		return nil
	}
	if c.caller, err = s.identify(c); err != nil {
		return err
	}
	if !slices.Contains(roles, c.caller.Role) {
		return errForbidden.With("the role %s does not allow this", c.caller.Role)
	}
	return nil
}

// identify looks a person's token up for each request, so that a revocation holds at once.
func (s *server) identify(c *call) (people.Person, error) {
	if person, ok := people.Vouched(c); ok {
		return person, nil
	}
	if scheme, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && token != "" {
		if hash := hashToken(token); subtle.ConstantTimeCompare(hash[:], s.shopToken[:]) == 1 {
			return people.Person{Name: "shop", Role: people.Shop}, nil
		}
		if person, found, err := people.Find(c, s.Pool, token); found || err != nil {
			return person, err
		}
	}
	c.Header().Set("WWW-Authenticate", "Bearer")
	return people.Person{}, &api.Problem{Status: http.StatusUnauthorized, Code: "unauthorized", Detail: "send a valid token as Authorization: Bearer TOKEN"}
}
