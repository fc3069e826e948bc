package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/reconctl/reconctl/reconcile"
)

// AccountKind names an account's channel.
type AccountKind string

// The kinds of account. A wallet is kept in the service's own database, and has no gateway.
const (
	KindWeChat AccountKind = "wechat"
	KindAlipay AccountKind = "alipay"
	KindWallet AccountKind = "wallet"
)

// importedKinds have no gateway: their bills come by import, and their orders from another system's books.
var importedKinds = []AccountKind{reconcile.ChannelStripe, reconcile.ChannelPayPal, reconcile.ChannelAdyen, reconcile.ChannelDouyin, reconcile.ChannelUnionPay}

// Account is one merchant account at a channel. Its key files are named as in the file; package gateways reads them.
type Account struct {
	Kind           AccountKind `toml:"kind"`
	Formerly       string      `toml:"formerly"` // the name under which it first traded
	FeeRate        *Percent    `toml:"fee_rate"` // nil if each fee is checked against the rate that its line states
	FeeTerms       []FeeTerm   `toml:"fee_terms"`
	OnlyPrefixes   []string    `toml:"only_prefixes"`
	IgnorePrefixes []string    `toml:"ignore_prefixes"`

	PrivateKeyFile string `toml:"private_key_file"`

	// WeChat Pay.
	BaseURL                  string            `toml:"base_url"`
	MchID                    string            `toml:"mchid"`
	WeChatAppID              string            `toml:"appid"`
	WeChatAppIDs             []string          `toml:"appids"` // those that a payment may name; the first stands in for a missing appid
	SerialNo                 string            `toml:"serial_no"`
	CertificateFile          string            `toml:"certificate_file"`
	APIv3Key                 Secret            `toml:"api_v3_key"`
	PublicKeyID              string            `toml:"public_key_id"`
	PublicKeyFile            string            `toml:"public_key_file"`
	PublicKeyFiles           map[string]string `toml:"public_key_files"` // more of them, by id
	PlatformCertificateFiles []string          `toml:"platform_certificate_files"`

	// Alipay.
	GatewayURL          string `toml:"gateway_url"`
	AlipayAppID         string `toml:"app_id"`
	SellerID            string `toml:"seller_id"`
	AlipayPublicKeyFile string `toml:"alipay_public_key_file"`
	AppCertFile         string `toml:"app_cert_file"`
	AlipayCertFile      string `toml:"alipay_cert_file"`
	AlipayRootCertFile  string `toml:"alipay_root_cert_file"`
	QRProductCode       string `toml:"qr_product_code"`
	OpAppID             string `toml:"op_app_id"`
}

// accountName is safe in a URL's path and as a file's name.
var accountName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$`)

// AccountNames returns the accounts' names in order.
func (c *Config) AccountNames() []string { return slices.Sorted(maps.Keys(c.Accounts)) }

// Scope says which of the account's trades are reconciled.
func (a Account) Scope() reconcile.Scope {
	return reconcile.Scope{OnlyPrefixes: a.OnlyPrefixes, IgnorePrefixes: a.IgnorePrefixes}
}

func (a Account) check(f *faults, name string) {
	prefix := "accounts." + name + "."
	if !accountName.MatchString(name) {
		f.add("accounts", fmt.Errorf("the name %q must be 1 to 32 of A-Z a-z 0-9 _ -, since it is part of the callback's URL", name))
	}
	if !f.add(prefix+"kind", oneOf(a.Kind, append([]AccountKind{KindWeChat, KindAlipay, KindWallet}, importedKinds...)...)) {
		return
	}
	if slices.Contains(importedKinds, a.Kind) && !f.config.Books.AreOutside() {
		f.add(prefix+"kind", fmt.Errorf("the order service takes no payments through %s; such an account needs another system's books, under [books]", a.Kind))
	}
	if a.Kind == KindWallet && f.config.Books.AreOutside() {
		f.add(prefix+"kind", errors.New("a wallet is part of the order service; stored value in another system's books needs no account"))
	}
	isWeChat, isAlipay := a.Kind == KindWeChat, a.Kind == KindAlipay
	hasCertificates := a.AppCertFile+a.AlipayCertFile+a.AlipayRootCertFile != ""
	for _, key := range []struct {
		name                     string
		given, belongs, isNeeded bool
	}{
		{"private_key_file", a.PrivateKeyFile != "", isWeChat || isAlipay, true},
		{"base_url", a.BaseURL != "", isWeChat, false},
		{"mchid", a.MchID != "", isWeChat, true},
		{"appid", a.WeChatAppID != "", isWeChat, len(a.WeChatAppIDs) == 0},
		{"appids", len(a.WeChatAppIDs) > 0, isWeChat, false},
		{"serial_no", a.SerialNo != "", isWeChat, true},
		{"certificate_file", a.CertificateFile != "", isWeChat, false},
		{"api_v3_key", a.APIv3Key.Given(), isWeChat, true},
		{"public_key_id", a.PublicKeyID != "", isWeChat, a.PublicKeyFile != ""},
		{"public_key_file", a.PublicKeyFile != "", isWeChat, a.PublicKeyID != ""},
		{"public_key_files", len(a.PublicKeyFiles) > 0, isWeChat, false},
		{"platform_certificate_files", len(a.PlatformCertificateFiles) > 0, isWeChat, false},
		{"gateway_url", a.GatewayURL != "", isAlipay, false},
		{"app_id", a.AlipayAppID != "", isAlipay, true},
		{"seller_id", a.SellerID != "", isAlipay, true},
		{"alipay_public_key_file", a.AlipayPublicKeyFile != "", isAlipay, !hasCertificates},
		{"app_cert_file", a.AppCertFile != "", isAlipay, hasCertificates},
		{"alipay_cert_file", a.AlipayCertFile != "", isAlipay, hasCertificates},
		{"alipay_root_cert_file", a.AlipayRootCertFile != "", isAlipay, hasCertificates},
		{"qr_product_code", a.QRProductCode != "", isAlipay, false},
		{"op_app_id", a.OpAppID != "", isAlipay, false},
	} {
		switch {
		case key.given && !key.belongs:
			f.add(prefix+key.name, fmt.Errorf("unknown key for an account of kind %q", a.Kind))
		case key.belongs && key.isNeeded && !f.config.IsKeyless(name):
			f.add(prefix+key.name, present(key.given))
		}
	}
	if hasCertificates && a.AlipayPublicKeyFile != "" {
		f.add(prefix+"alipay_public_key_file", errors.New("has no use beside the three certificates: keep what the application's mode at Alipay needs"))
	}
	if a.QRProductCode != "" {
		f.add(prefix+"qr_product_code", oneOf(a.QRProductCode, "FACE_TO_FACE_PAYMENT", "QR_CODE_OFFLINE"))
	}
	if a.BaseURL != "" {
		f.add(prefix+"base_url", checkWebURL(a.BaseURL))
	}
	if a.GatewayURL != "" {
		f.add(prefix+"gateway_url", checkWebURL(a.GatewayURL))
	}
	f.add(prefix+"fee_terms", checkFeeTerms(a.FeeTerms))
	f.add(prefix+"only_prefixes", checkPrefixes(a.OnlyPrefixes))
	f.add(prefix+"ignore_prefixes", checkPrefixes(a.IgnorePrefixes))
}

// MerchantID is the account's number at its channel. A wallet has none.
func (a Account) MerchantID() string { return cmp.Or(a.MchID, a.SellerID) }

// checkSharedMerchants finds accounts that would each be given the other's trades, since a bill covers its whole merchant.
func (c *Config) checkSharedMerchants(f *faults) {
	names := c.AccountNames()
	for i, name := range names {
		for _, earlier := range names[:i] {
			a, b := c.Accounts[name], c.Accounts[earlier]
			if a.MerchantID() != "" && a.MerchantID() == b.MerchantID() && overlap(a, b) {
				f.add("accounts."+name, fmt.Errorf("has the same merchant id as %s, so each would report the other's trades as unknown: "+
					"give them only_prefixes or ignore_prefixes that no order id passes for both, or use one account", earlier))
			}
		}
	}
}

// overlap reports whether two accounts reconcile some order id in common. If they do, one of their prefixes is such an id.
func overlap(a, b Account) bool {
	return slices.ContainsFunc(slices.Concat([]string{""}, a.OnlyPrefixes, b.OnlyPrefixes), func(id string) bool { return a.Scope().Includes(id) && b.Scope().Includes(id) })
}

// checkFormerNames sees that no name stands for two accounts.
func (c *Config) checkFormerNames(f *faults) {
	taken := c.AccountNames()
	for _, name := range c.AccountNames() {
		switch former := c.Accounts[name].Formerly; {
		case former == "":
		case !IsAccountName(former) || slices.Contains(taken, former):
			f.add("accounts."+name+".formerly", fmt.Errorf("%q must be a valid name that no other account has or had", former))
		default:
			taken = append(taken, former)
		}
	}
}

// keepFormerNames files each renamed account under its first name, because the books are never rewritten.
func (c *Config) keepFormerNames() {
	for _, name := range c.AccountNames() {
		if account := c.Accounts[name]; account.Formerly != "" {
			if c.Renamed == nil {
				c.Renamed = map[string]string{}
			}
			delete(c.Accounts, name)
			c.Accounts[account.Formerly], c.Renamed[name] = account, account.Formerly
		}
	}
}

func checkPrefixes(prefixes []string) error {
	if slices.Contains(prefixes, "") {
		return errors.New("holds an empty prefix, which every order has")
	}
	return nil
}

// IsAccountName reports whether an account may have the name.
func IsAccountName(name string) bool { return accountName.MatchString(name) }
