package config

import (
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

// Account is one merchant account at a channel. Its key files are named as in the file; package gateways reads them.
type Account struct {
	Kind           AccountKind `toml:"kind"`
	FeeRate        *Percent    `toml:"fee_rate"` // nil if fees are not checked
	OnlyPrefixes   []string    `toml:"only_prefixes"`
	IgnorePrefixes []string    `toml:"ignore_prefixes"`

	PrivateKeyFile string `toml:"private_key_file"`

	// WeChat Pay.
	BaseURL                  string            `toml:"base_url"`
	MchID                    string            `toml:"mchid"`
	WeChatAppID              string            `toml:"appid"`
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
	if !f.add(prefix+"kind", oneOf(a.Kind, KindWeChat, KindAlipay, KindWallet)) {
		return
	}
	isWeChat, isAlipay := a.Kind == KindWeChat, a.Kind == KindAlipay
	hasOtherPublicKeys := len(a.PublicKeyFiles)+len(a.PlatformCertificateFiles) > 0
	for _, key := range []struct {
		name                     string
		given, belongs, isNeeded bool
	}{
		{"private_key_file", a.PrivateKeyFile != "", isWeChat || isAlipay, true},
		{"base_url", a.BaseURL != "", isWeChat, false},
		{"mchid", a.MchID != "", isWeChat, true},
		{"appid", a.WeChatAppID != "", isWeChat, true},
		{"serial_no", a.SerialNo != "", isWeChat, true},
		{"certificate_file", a.CertificateFile != "", isWeChat, false},
		{"api_v3_key", a.APIv3Key.Given(), isWeChat, true},
		{"public_key_id", a.PublicKeyID != "", isWeChat, a.PublicKeyFile != "" || !hasOtherPublicKeys},
		{"public_key_file", a.PublicKeyFile != "", isWeChat, a.PublicKeyID != "" || !hasOtherPublicKeys},
		{"public_key_files", len(a.PublicKeyFiles) > 0, isWeChat, false},
		{"platform_certificate_files", len(a.PlatformCertificateFiles) > 0, isWeChat, false},
		{"gateway_url", a.GatewayURL != "", isAlipay, false},
		{"app_id", a.AlipayAppID != "", isAlipay, true},
		{"seller_id", a.SellerID != "", isAlipay, true},
		{"alipay_public_key_file", a.AlipayPublicKeyFile != "", isAlipay, true},
	} {
		switch {
		case key.given && !key.belongs:
			f.add(prefix+key.name, fmt.Errorf("unknown key for an account of kind %q", a.Kind))
		case key.belongs && key.isNeeded:
			f.add(prefix+key.name, present(key.given))
		}
	}
	if a.BaseURL != "" {
		f.add(prefix+"base_url", checkWebURL(a.BaseURL))
	}
	if a.GatewayURL != "" {
		f.add(prefix+"gateway_url", checkWebURL(a.GatewayURL))
	}
	f.add(prefix+"only_prefixes", checkPrefixes(a.OnlyPrefixes))
	f.add(prefix+"ignore_prefixes", checkPrefixes(a.IgnorePrefixes))
}

func checkPrefixes(prefixes []string) error {
	if slices.Contains(prefixes, "") {
		return errors.New("holds an empty prefix, which every order has")
	}
	return nil
}

// IsAccountName reports whether an account may have the name.
func IsAccountName(name string) bool { return accountName.MatchString(name) }
