// Package alipay speaks Alipay's gateway.do protocol (RSA2, with a public key or with certificates) for a domestic merchant.
package alipay

import (
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

// The products that give a QR code. A merchant's contract covers one of them.
const (
	FaceToFace = "FACE_TO_FACE_PAYMENT" // 当面付
	OrderCode  = "QR_CODE_OFFLINE"      // 订单码支付
)

// Config describes one merchant account.
type Config struct {
	AppID           string
	SellerID        string          // the account's PID: 16 digits that start with 2088
	PrivateKey      *rsa.PrivateKey // the application's
	AlipayPublicKey *rsa.PublicKey  // Alipay's key for this application, not the application's own
	Certificates    *Certificates   // in the place of AlipayPublicKey, for an application in certificate mode

	QRProductCode string // the product behind MethodQR: FaceToFace by default, or OrderCode
	MiniProgramID string // the op_app_id of MethodJSAPI; AppID by default

	NotifyURL  string // where Alipay sends notices
	GatewayURL string // Alipay's own gateway.do by default

	Now       func() time.Time  // time.Now by default
	Transport http.RoundTripper // optional
	Timeout   time.Duration     // of one call; 5 seconds by default
	NoBreaker bool              // the breaker reads the real clock, so a simulation turns it off
}

// Gateway is a merchant account at Alipay. Its methods are described at [channels.Gateway].
type Gateway struct {
	config           Config
	signer           wire.Signer
	caller           *wire.Caller
	keyring          *wire.Keyring // by certificate SN; a bare public key has the empty one
	certificateNames url.Values    // what every request says in certificate mode
}

var _ channels.Gateway = (*Gateway)(nil)

// New checks the configuration. It makes no call.
func New(config Config) (*Gateway, error) {
	config.GatewayURL = cmp.Or(config.GatewayURL, "https://openapi.alipay.com/gateway.do")
	config.QRProductCode, config.MiniProgramID = cmp.Or(config.QRProductCode, FaceToFace), cmp.Or(config.MiniProgramID, config.AppID)
	if config.Now == nil {
		config.Now = time.Now
	}
	signer, err := wire.NewSigner(config.PrivateKey)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the private key %w", err)
	case config.AppID == "" || config.SellerID == "":
		return nil, errors.New("the app id and the seller id are both needed")
	case (config.AlipayPublicKey == nil) == (config.Certificates == nil):
		return nil, errors.New("either Alipay's public key or the three certificates are needed, and not both")
	case config.AlipayPublicKey != nil && config.AlipayPublicKey.Equal(&config.PrivateKey.PublicKey):
		return nil, errors.New("the public key must be Alipay's (支付宝公钥), not the application's own (应用公钥)")
	}
	if err := wire.CheckURL(config.NotifyURL); err != nil {
		return nil, fmt.Errorf("the notify URL %w", err)
	}
	if err := wire.CheckURL(config.GatewayURL); err != nil {
		return nil, fmt.Errorf("the gateway URL %w", err)
	}
	g := &Gateway{config: config, signer: signer, caller: wire.NewCaller(config.Transport, config.Timeout, !config.NoBreaker)}
	keys := wire.Keys{"": config.AlipayPublicKey}
	if c := config.Certificates; c != nil {
		if keys, err = c.check(config.PrivateKey); err != nil {
			return nil, err
		}
		g.certificateNames = url.Values{"app_cert_sn": {wire.AlipaySN(c.App)}, "alipay_root_cert_sn": {wire.AlipayRootSN(c.Roots)}}
	}
	g.keyring = wire.NewKeyring(keys, config.Now)
	return g, nil
}

// Accepts reports whether the currency is CNY.
func (g *Gateway) Accepts(currency string) bool { return currency == wire.CNY }
