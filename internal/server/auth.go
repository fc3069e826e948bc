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
)

var errForbidden = refusal.New(refusal.Forbidden, "forbidden", "this token's role does not allow it")

// tokenHash has one length, so that comparing tokens tells nothing of their lengths either.
type tokenHash [sha256.Size]byte

func hashToken(token string) tokenHash { return sha256.Sum256([]byte(token)) }

func (s *server) authorise(c *call, roles []people.Role) error {
	if roles == nil {
		return nil
	}
	scheme, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	hash := hashToken(token)
	if !strings.EqualFold(scheme, "Bearer") || token == "" || subtle.ConstantTimeCompare(hash[:], s.shopToken[:]) != 1 {
		c.Header().Set("WWW-Authenticate", "Bearer")
		return &api.Problem{Status: http.StatusUnauthorized, Code: "unauthorized", Detail: "send a valid token as Authorization: Bearer TOKEN"}
	}
	c.caller = people.Person{Name: "shop", Role: people.Shop}
	if !slices.Contains(roles, c.caller.Role) {
		return errForbidden.With("the role %s does not allow this", c.caller.Role)
	}
	return nil
}
