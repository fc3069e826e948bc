package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
)

// scraper is the role of the metrics token, which works while the database is down and opens no other route.
const scraper staff.Role = "metrics"

// Who may call a route.
var (
	shopOnly        = []staff.Role{staff.Shop}
	shopOrOperators = []staff.Role{staff.Shop, staff.Operate, staff.Approve}
	anyToken        = []staff.Role{staff.Shop, staff.View, staff.Operate, staff.Approve}
	monitors        = append(slices.Clone(anyToken), scraper)
	viewers         = []staff.Role{staff.View, staff.Operate, staff.Approve}
	operators       = []staff.Role{staff.Operate, staff.Approve}
	approvers       = []staff.Role{staff.Approve}
)

var errForbidden = refusal.New(refusal.Forbidden, "forbidden", "this token's role does not allow it")

// tokenHash has one length, so that comparing tokens tells nothing of their lengths either.
type tokenHash [sha256.Size]byte

func hashToken(token string) tokenHash { return sha256.Sum256([]byte(token)) }

func (s *server) authorise(c *call, roles []staff.Role) (err error) {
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
func (s *server) identify(c *call) (staff.Person, error) {
	if person, ok := staff.Vouched(c); ok {
		return person, nil
	}
	if scheme, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && token != "" {
		switch hash := hashToken(token); {
		case subtle.ConstantTimeCompare(hash[:], s.shopToken[:]) == 1:
			return staff.Person{Name: "shop", Role: staff.Shop}, nil
		case subtle.ConstantTimeCompare(hash[:], s.metricsToken[:]) == 1:
			return staff.Person{Name: "metrics", Role: scraper}, nil
		}
		if person, found, err := staff.Find(c, s.Pool, token); found || err != nil {
			return person, err
		}
	}
	c.Header().Set("WWW-Authenticate", "Bearer")
	return staff.Person{}, &api.Problem{Status: http.StatusUnauthorized, Code: "unauthorized", Detail: "send a valid token as Authorization: Bearer TOKEN"}
}
