// Package alipay speaks Alipay's gateway.do protocol (RSA2, public-key mode) for a domestic merchant.
package alipay

import (
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

// Config describes one merchant account.
type Config struct {
	AppID           string
	SellerID        string          // the account's PID: 16 digits that start with 2088
	PrivateKey      *rsa.PrivateKey // the application's
	AlipayPublicKey *rsa.PublicKey  // Alipay's key for this application, not the application's own

	NotifyURL  string // where Alipay sends notices
	GatewayURL string // Alipay's own gateway.do by default

	Now       func() time.Time  // time.Now by default
	Transport http.RoundTripper // optional
	Timeout   time.Duration     // of one call; 5 seconds by default
	NoBreaker bool              // the breaker reads the real clock, so a simulation turns it off
}

// Gateway is a merchant account at Alipay. Its methods are described at [channels.Gateway].
type Gateway struct {
	config Config
	signer wire.Signer
	caller *wire.Caller
}

var _ channels.Gateway = (*Gateway)(nil)

// New checks the configuration. It makes no call.
func New(config Config) (*Gateway, error) {
	config.GatewayURL = cmp.Or(config.GatewayURL, "https://openapi.alipay.com/gateway.do")
	if config.Now == nil {
		config.Now = time.Now
	}
	signer, err := wire.NewSigner(config.PrivateKey)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the private key %w", err)
	case config.AppID == "" || config.SellerID == "":
		return nil, errors.New("the app id and the seller id are both needed")
	case config.AlipayPublicKey == nil:
		return nil, errors.New("Alipay's public key is missing")
	case config.AlipayPublicKey.Equal(&config.PrivateKey.PublicKey):
		return nil, errors.New("the public key must be Alipay's (支付宝公钥), not the application's own (应用公钥)")
	}
	if err := wire.CheckURL(config.NotifyURL); err != nil {
		return nil, fmt.Errorf("the notify URL %w", err)
	}
	if err := wire.CheckURL(config.GatewayURL); err != nil {
		return nil, fmt.Errorf("the gateway URL %w", err)
	}
	return &Gateway{config, signer, wire.NewCaller(config.Transport, config.Timeout, !config.NoBreaker)}, nil
}

// Accepts reports whether the currency is CNY.
func (g *Gateway) Accepts(currency string) bool { return currency == wire.CNY }
