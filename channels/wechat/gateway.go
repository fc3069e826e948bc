// Package wechat speaks WeChat Pay's API v3 for a mainland direct merchant.
package wechat

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

// Config describes one merchant account.
type Config struct {
	MchID      string
	AppID      string          // of a payment that names none
	AppIDs     []string        // the others that are bound to the MchID, and that a payment may name
	SerialNo   string          // of the merchant's certificate
	PrivateKey *rsa.PrivateKey // the merchant's
	APIv3Key   string          // 32 characters

	// PublicKeys holds WeChat Pay's keys by public key id or certificate serial. During a rotation it holds both.
	// Platform certificates need not be given: the gateway downloads them when WeChat Pay signs with one that it lacks.
	PublicKeys map[string]*rsa.PublicKey

	NotifyURL string // where WeChat Pay sends notices; no query string
	BaseURL   string // WeChat Pay's own host by default

	Now       func() time.Time  // time.Now by default
	Transport http.RoundTripper // optional
	Timeout   time.Duration     // of one call; 5 seconds by default
	NoBreaker bool              // the breaker reads the real clock, so a simulation turns it off
}

// Gateway is a merchant account at WeChat Pay. Its methods are described at [channels.Gateway].
type Gateway struct {
	config      Config
	signer      wire.Signer
	resourceKey cipher.AEAD
	keyring     *wire.Keyring
	publicKeyID string // asks for answers signed by this key; empty when there are only certificates
	caller      *wire.Caller
}

var _ channels.Gateway = (*Gateway)(nil)

// New checks the configuration. It makes no call.
func New(config Config) (*Gateway, error) {
	config.BaseURL = strings.TrimSuffix(cmp.Or(config.BaseURL, "https://api.mch.weixin.qq.com"), "/")
	if config.Now == nil {
		config.Now = time.Now
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	g := &Gateway{config: config, caller: wire.NewCaller(config.Transport, config.Timeout, !config.NoBreaker)}
	g.keyring = wire.NewKeyring(config.PublicKeys, config.Now)
	var err error
	if g.signer, err = wire.NewSigner(config.PrivateKey); err != nil {
		return nil, fmt.Errorf("the private key %w", err)
	}
	for id, key := range config.PublicKeys {
		if key == nil || key.Equal(&config.PrivateKey.PublicKey) {
			return nil, fmt.Errorf("the public key %s must be WeChat Pay's, not the merchant's own", id)
		}
		if strings.HasPrefix(id, publicKeyPrefix) {
			g.publicKeyID = max(g.publicKeyID, id)
		}
	}
	block, err := aes.NewCipher([]byte(config.APIv3Key))
	if err == nil {
		g.resourceKey, err = cipher.NewGCM(block)
	}
	if err != nil {
		return nil, fmt.Errorf("the APIv3 key: %w", err)
	}
	return g, nil
}

func (c Config) check() error {
	switch {
	case c.MchID == "" || c.AppID == "" || c.SerialNo == "":
		return errors.New("the mchid, the appid and the certificate's serial number are all needed")
	case len(c.APIv3Key) != 32:
		return fmt.Errorf("the APIv3 key has %d characters and must have 32", len(c.APIv3Key))
	}
	if err := wire.CheckURL(c.NotifyURL); err != nil {
		return fmt.Errorf("the notify URL %w", err)
	}
	if err := wire.CheckURL(c.BaseURL); err != nil {
		return fmt.Errorf("the base URL %w", err)
	}
	return nil
}

// Accepts reports whether the currency is CNY.
func (g *Gateway) Accepts(currency string) bool { return currency == wire.CNY }
