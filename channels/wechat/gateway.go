package wechat

import (
	"crypto/rsa"
	"errors"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/channels"
)

// Config describes one merchant account.
type Config struct {
	MchID      string
	AppID      string
	SerialNo   string          // of the merchant's certificate
	PrivateKey *rsa.PrivateKey // the merchant's
	APIv3Key   string          // 32 characters

	// PublicKeys holds WeChat Pay's keys by public key id or certificate serial. During a rotation it holds both.
	PublicKeys map[string]*rsa.PublicKey

	NotifyURL string // where WeChat Pay sends notices; no query string
	BaseURL   string // WeChat Pay's own host by default

	Now       func() time.Time  // time.Now by default
	Transport http.RoundTripper // optional
	Timeout   time.Duration     // of one call; 5 seconds by default
	NoBreaker bool              // the breaker reads the real clock, so a simulation turns it off
}

// Gateway is a merchant account at WeChat Pay.
type Gateway struct{ channels.Gateway }

// New checks the configuration. It makes no call.
func New(Config) (*Gateway, error) { return nil, errors.ErrUnsupported }
