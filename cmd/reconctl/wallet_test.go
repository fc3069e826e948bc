package main

import (
	"net/http/httptest"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reconctl/reconctl/internal/ledger"
	st "github.com/reconctl/reconctl/internal/servicetest"
)

func TestWalletScripts(t *testing.T) {
	w := st.New(t)
	for _, m := range []ledger.Movement{
		{Kind: ledger.TopUp, Cause: "T1", From: ledger.Funding, To: ledger.User("shop/ann"), Amount: 10000, Currency: "CNY"},
		{Kind: ledger.TopUp, Cause: "T2", From: ledger.Funding, To: ledger.User("shop/ann"), Amount: 500, Currency: "JPY"},
		{Kind: ledger.Transfer, Cause: "G1", From: ledger.User("shop/ann"), To: ledger.User("张三"), Amount: 1990, Currency: "CNY", Reason: "a gift"},
	} {
		st.Must(w.Ledger.Move(t.Context(), m))(t)
	}
	web := httptest.NewServer(w.Handler)
	t.Cleanup(web.Close)
	testscript.Run(t, testscript.Params{Dir: "testdata/wallet", Setup: func(env *testscript.Env) error {
		env.Setenv("RECONCTL_SERVER", web.URL)
		env.Setenv("RECONCTL_TOKEN", st.ShopToken)
		env.Setenv("TZ", "Asia/Shanghai")
		return nil
	}})
}
