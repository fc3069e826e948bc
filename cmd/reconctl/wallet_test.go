package main

import (
	"net/http/httptest"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/internal/wallet"
)

func TestWalletScripts(t *testing.T) {
	w := st.New(t)
	for _, m := range []wallet.Movement{
		{Kind: wallet.TopUp, Cause: "T1", From: wallet.Funding, To: wallet.User("shop/ann"), Amount: 10000, Currency: "CNY"},
		{Kind: wallet.TopUp, Cause: "T2", From: wallet.Funding, To: wallet.User("shop/ann"), Amount: 500, Currency: "JPY"},
		{Kind: wallet.Transfer, Cause: "G1", From: wallet.User("shop/ann"), To: wallet.User("张三"), Amount: 1990, Currency: "CNY", Reason: "a gift"},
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
