package alipay

import (
	"crypto/rsa"
	"errors"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/channels"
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

// Gateway is a merchant account at Alipay.
type Gateway struct{ channels.Gateway }

// New checks the configuration. It makes no call.
func New(Config) (*Gateway, error) { return nil, errors.ErrUnsupported }
