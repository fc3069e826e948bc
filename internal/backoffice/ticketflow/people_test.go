package ticketflow_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

// clerk is a person with a token, at one server.
type clerk struct {
	api.Client
	t testing.TB
}

func (o office) hire(name string, role staff.Role) clerk {
	o.T.Helper()
	return clerk{o.Client(st.Must(staff.Add(o.T.Context(), o.Pool, staff.Person{Name: name, Role: role}, "test", o.Now()))(o.T)), o.T}
}

func (c clerk) at(server *st.Server) clerk { return clerk{server.Client(c.Token), c.t} }

// post gives the refusal's code, or "".
func post[In any](c clerk, id int, verb string, body In) string {
	_, err := api.Post[ticketflow.Case](c.t.Context(), c.Client, fmt.Sprintf("/v1/tickets/%d/%s", id, verb), body)
	return st.Code(err)
}

func (c clerk) resolve(id int, action kinds.Action) string {
	return post(c, id, "resolve", api.Resolution{Action: string(action), Reason: "checked"})
}
func (c clerk) approve(id int) string { return post(c, id, "approve", api.Approval{}) }
func (c clerk) reject() string        { return post(c, 1, "reject", api.Grounds{Reason: "no"}) }

func (c clerk) show(id int) ticketflow.Case {
	c.t.Helper()
	return st.Must(api.Get[ticketflow.Case](c.t.Context(), c.Client, fmt.Sprint("/v1/tickets/", id)))(c.t)
}

func (c clerk) history(id int) (lines []string) {
	c.t.Helper()
	for _, entry := range c.show(id).History {
		lines = append(lines, entry.Author+" "+entry.Action)
	}
	return lines
}

func (c clerk) brake(verb, account string) string {
	_, err := api.Post[brake.Status](c.t.Context(), c.Client, "/v1/brakes/"+account+"/"+verb, api.Grounds{Reason: "checked"})
	return st.Code(err)
}

func TestEachRolesRefusals(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	callers := map[string]api.Client{
		"nobody": o.Client(""), "stranger": o.Client("rct_UNKNOWN"), "revoked": o.hire("gone", staff.Approve).Client, "shop": o.Shop,
		"view": o.hire("vera", staff.View).Client, "operate": o.hire("olga", staff.Operate).Client, "approve": o.hire("anna", staff.Approve).Client,
	}
	st.Equal(t, "revoke", staff.Revoke(t.Context(), o.Pool, "GONE", "test", o.Now()), nil)
	for route, allowed := range map[string]string{
		"GET /v1/tickets":                "view operate approve",
		"GET /v1/tickets/1":              "view operate approve",
		"GET /v1/brakes":                 "view operate approve",
		"POST /v1/tickets":               "operate approve",
		"POST /v1/tickets/1/assign":      "operate approve",
		"POST /v1/tickets/1/comments":    "operate approve",
		"POST /v1/tickets/1/resolve":     "operate approve",
		"POST /v1/brakes/wechat/set":     "operate approve",
		"POST /v1/tickets/1/approve":     "approve",
		"POST /v1/tickets/1/reject":      "approve",
		"POST /v1/brakes/wechat/release": "approve",
		"POST /v1/orders":                "shop",
	} {
		method, path, _ := strings.Cut(route, " ")
		for name, client := range callers {
			body, err := client.Open(t.Context(), method, path, "application/json", strings.NewReader("{}"))
			if err == nil {
				_ = body.Close()
			}
			got, want := st.Code(err), "forbidden"
			if got != "forbidden" && got != "unauthorized" {
				got = "let in"
			}
			if name == "nobody" || name == "stranger" || name == "revoked" {
				want = "unauthorized"
			} else if strings.Contains(allowed, name) {
				want = "let in"
			}
			st.Equal(t, route+" as "+name, got, want)
		}
	}
}

func TestTokensAreKeptHashedAndOneAPerson(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	token := o.hire("李娜", staff.View).Token
	st.Equal(t, "rows with the token", o.count("tokens WHERE tokens::text LIKE '%"+token+"%' OR hash = '"+token+"'"), 0)
	o.hire("anna", staff.View)
	for _, bad := range []staff.Person{
		{Name: "Anna", Role: staff.Approve}, {Name: "System", Role: staff.View}, {Name: "shop", Role: staff.View}, {Name: "", Role: staff.View},
		{Name: "anna\u200b", Role: staff.Approve}, {Name: "bo", Role: staff.Shop}, {Name: "bo", Role: "admin"},
	} {
		if _, err := staff.Add(t.Context(), o.Pool, bad, "test", o.Now()); err == nil {
			t.Errorf("%+v was given a token", bad)
		}
	}
	st.Equal(t, "revoking nobody", errors.Is(staff.Revoke(t.Context(), o.Pool, "bo", "test", o.Now()), staff.ErrNotFound), true)
	st.Equal(t, "revoke", staff.Revoke(t.Context(), o.Pool, "anna", "test", o.Now()), nil)
	o.hire("anna", staff.Approve)
	st.Equal(t, "grants", len(st.Must(staff.List(t.Context(), o.Pool))(t)), 3)
}

func (o office) metrics() string {
	o.T.Helper()
	body := st.Must(o.Shop.Open(o.T.Context(), http.MethodGet, "/metrics", "", nil))(o.T)
	defer func() { _ = body.Close() }()
	return string(st.Must(io.ReadAll(body))(o.T))
}
