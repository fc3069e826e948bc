package config

import (
	"slices"
	"testing"
)

func TestAccountsOfOneMerchantMustBePartedByPrefixes(t *testing.T) {
	only := func(prefixes ...string) Account { return Account{MchID: "1", OnlyPrefixes: prefixes} }
	allBut := func(prefixes ...string) Account { return Account{MchID: "1", IgnorePrefixes: prefixes} }
	for name, test := range map[string]struct {
		a, b   Account
		parted bool
	}{
		"no prefixes":               {only(), only(), false},
		"on one side only":          {only("APP"), only(), false},
		"one inside the other":      {only("A"), only("WEB", "APP"), false},
		"each ignores the other":    {allBut("APP"), allBut("WEB"), false},
		"only a part is ignored":    {only("APP"), allBut("APP1"), false},
		"Alipay":                    {Account{SellerID: "2088"}, Account{SellerID: "2088"}, false},
		"prefixes of their own":     {only("APP"), only("WEB"), true},
		"one takes all that's left": {only("APP1", "APP2"), allBut("APP"), true},
		"two merchants":             {only(), Account{MchID: "2"}, true},
		"two wallets":               {Account{}, Account{}, true},
	} {
		c := load(t, "api_token = '0123456789abcdef'")
		c.Accounts = map[string]Account{"a": test.a, "b": test.b}
		if err := c.CheckService(); (err == nil) != test.parted {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARenamedAccountKeepsItsNameInTheBooks(t *testing.T) {
	const renamed = "accounts.gifts = {kind = 'wallet', formerly = 'purse'}\n"
	c := load(t, renamed)
	if !slices.Equal(c.AccountNames(), []string{"purse"}) || c.Renamed["gifts"] != "purse" {
		t.Errorf("got %v and %v", c.AccountNames(), c.Renamed)
	}
	for _, other := range []string{"accounts.purse.kind = 'wallet'", "accounts.a = {kind = 'wallet', formerly = 'purse'}"} {
		_, err := loadIn(t, t.TempDir(), renamed+other)
		wantError(t, err, "accounts.gifts.formerly")
	}
}
