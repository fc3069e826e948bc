package server_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestEveryRouteAdmitsOnlyTheRolesThatItsDocumentNames(t *testing.T) {
	t.Parallel()
	const scraper = "metrics-token-for-tests"
	w := st.New(t, func(c *config.Config) { c.MetricsToken = config.NewSecret(scraper) })
	issue := func(name string, role staff.Role) string {
		return st.Must(staff.Add(t.Context(), w.Pool, staff.Person{Name: name, Role: role}, "admin", w.Now()))(t)
	}
	tokens := map[string]string{"shop": st.ShopToken, "view": issue("v", staff.View), "operate": issue("o", staff.Operate), "approve": issue("a", staff.Approve)}
	tokens["metrics"] = scraper
	revoked := issue("r", staff.Approve)
	st.Equal(t, "revoking", staff.Revoke(t.Context(), w.Pool, "r", "admin", w.Now()), nil)

	d := served(w)
	for path, operations := range d.Paths {
		for method, op := range operations {
			method = strings.ToUpper(method)
			route := method + " " + path
			var allowed []string
			for _, alternative := range op.Security {
				allowed = append(allowed, alternative.Token...)
			}
			st.Equal(t, route+" needs a token", allowed != nil, strings.HasPrefix(path, "/v1/") || path == "/metrics")
			if allowed == nil {
				continue
			}
			st.Equal(t, route+" lets a viewer write", method != http.MethodGet && slices.Contains(allowed, "view"), false)
			if strings.HasSuffix(path, "/approve") || strings.HasSuffix(path, "/release") {
				st.Equal(t, route+" is for", allowed, []string{"approve"})
			}
			st.Equal(t, route+" admits the metrics token", slices.Contains(allowed, "metrics"), path == "/metrics")
			for _, token := range []string{"", revoked, st.ShopToken + "x"} {
				st.Equal(t, route+" with no valid token", d.conforms(w, token, method, path, ""), http.StatusUnauthorized)
			}
			for role, token := range tokens {
				status := d.conforms(w, token, method, path, "")
				st.Equal(t, route+" refuses "+role, status == http.StatusForbidden, !slices.Contains(allowed, role))
				st.Equal(t, route+" fails for "+role, status == http.StatusUnauthorized || status >= 500, false)
			}
		}
	}
}
