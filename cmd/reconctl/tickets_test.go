package main

import (
	"net/http/httptest"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// Each script has a service with two tickets: 19.00 paid for an order of 19.90, and 5000.00 for no order.
func TestTicketScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/tickets", Setup: func(env *testscript.Env) error {
		w := st.New(t)
		w.Restock(st.SKU, 1)
		w.Place("ORDER1")
		st.Must(w.Sandbox.Force(sandbox.Capture{Account: "wechat", OrderID: "ORDER1", Amount: 1900}))(t)
		st.Must(w.Sandbox.Force(sandbox.Capture{Account: "alipay", OrderID: "NOBODY", Amount: 5000_00}))(t)
		w.DeliverNotices()
		web := httptest.NewServer(w.Handler)
		env.Defer(web.Close)
		env.Setenv("SERVER", web.URL)
		env.Setenv("DATABASE", w.URL)
		env.Setenv("SHOP", st.ShopToken)
		env.Setenv("LOGIN", staff.Local().Name)
		env.Setenv("TZ", "America/Chicago") // times are printed in the business zone, not the machine's
		for name, role := range map[string]staff.Role{"vera": staff.View, "olga": staff.Operate, "anna": staff.Approve} {
			env.Setenv(name, st.Must(staff.Add(t.Context(), w.Pool, staff.Person{Name: name, Role: role}, "admin", w.Now()))(t))
		}
		return nil
	}})
}
