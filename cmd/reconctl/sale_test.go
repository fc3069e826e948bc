package main

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// Each script has a service of its own, with stock of CUP.
func TestSaleScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/sales", Setup: func(env *testscript.Env) error {
		w := st.New(t)
		w.Skip(time.Since(st.Start)) // the commands use the real clock
		w.Restock(st.SKU, 1)
		web := httptest.NewServer(w.Handler)
		env.Defer(web.Close)
		env.Setenv("SERVER", web.URL)
		env.Setenv("SHOP", st.ShopToken)
		env.Setenv("RECONCTL_DATABASE_URL", w.URL)
		env.Setenv("TZ", "Asia/Shanghai")
		return nil
	}})
}
