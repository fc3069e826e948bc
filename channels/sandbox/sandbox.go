// Package sandbox plays WeChat Pay and Alipay on their wire protocols, with books of its own in memory.
//
// A Sandbox is an http.Handler. It starts no goroutine and never sleeps unless [Sandbox.Run] is called: notices wait
// in a queue, and the caller chooses each call's fault. So on an injected clock the same steps give the same books.
package sandbox

import (
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/channels/wechat"
)

// Kind names a channel.
type Kind string

// The channels that a sandbox plays.
const (
	WeChat Kind = "wechat"
	Alipay Kind = "alipay"
)

const (
	merchantSerial = "5157F09EFDC096DE15EBE81A47057A72"
	publicKeyID    = "PUB_KEY_ID_0119000000012026"
)

// Account is a merchant account.
type Account struct {
	Name       string
	Kind       Kind
	MerchantID string // the mchid or seller id; made up by default
	AppID      string // made up by default

	// AppIDs are the merchant's other applications: at WeChat Pay those bound to the mchid, at Alipay its mini programs.
	AppIDs []string
	// Certificates makes the channel sign with a certificate and not a bare public key: WeChat Pay's platform
	// certificate, or Alipay's certificate mode.
	Certificates bool
	// QRProductCode is the QR product that an Alipay merchant has signed for; alipay.FaceToFace by default.
	QRProductCode string
}

// Config describes a sandbox. Its zero value works.
type Config struct {
	Accounts []Account // by default "wechat" and "alipay"
	Keys     *Keys     // by default one set that is made once for the whole process

	// URL is where the caller serves the sandbox. Without one, its gateways reach it in process, with no socket
	// and no breaker.
	URL string
	// MerchantURL is where notices go, as {MerchantURL}/hooks/{account}, unless an order named another place.
	MerchantURL string

	Now        func() time.Time // time.Now by default
	EarlyBills bool             // issue a bill at any time, even for today; by default from 09:00 on the next day
}

// Sandbox is both channels. It is safe for concurrent use.
type Sandbox struct {
	config       Config
	inProcess    bool
	accounts     []*account
	routes       *http.ServeMux
	courier      http.RoundTripper
	noticeQueued chan struct{}

	mu        sync.Mutex // guards what follows, and the accounts' books
	faults    FaultFunc
	pace      pace
	sequence  int64
	notices   []Notice
	downloads map[string]download
}

// New makes a sandbox with empty books.
func New(config Config) (*Sandbox, error) {
	s := &Sandbox{
		inProcess: config.URL == "", routes: http.NewServeMux(), courier: wire.NewTransport(),
		noticeQueued: make(chan struct{}, 1), downloads: map[string]download{},
	}
	config.URL = strings.TrimSuffix(cmp.Or(config.URL, "http://sandbox.invalid"), "/")
	config.MerchantURL = strings.TrimSuffix(cmp.Or(config.MerchantURL, "http://merchant.invalid"), "/")
	if err := wire.CheckURL(config.URL); err != nil {
		return nil, fmt.Errorf("the sandbox's URL %w", err)
	}
	if err := wire.CheckURL(config.MerchantURL); err != nil {
		return nil, fmt.Errorf("the merchant's URL %w", err)
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	if len(config.Accounts) == 0 {
		config.Accounts = []Account{{Name: "wechat", Kind: WeChat}, {Name: "alipay", Kind: Alipay}}
	}
	var err error
	if config.Keys == nil {
		if config.Keys, err = processKeys(); err != nil {
			return nil, err
		}
	}
	if err = config.Keys.check(); err != nil {
		return nil, err
	}
	s.config = config
	for _, described := range config.Accounts {
		if err := s.addAccount(described); err != nil {
			return nil, err
		}
	}
	s.routeWeChat()
	s.routes.HandleFunc("/gateway.do", s.serveAlipay)
	s.routes.HandleFunc("GET /downloadBillFile.resource", s.serveAlipayDownload)
	s.routes.HandleFunc("/pay/{account}/{order}", s.serveCashier)
	return s, nil
}

func (s *Sandbox) addAccount(described Account) error {
	n := int64(len(s.accounts))
	switch described.Kind {
	case WeChat:
		described.MerchantID = cmp.Or(described.MerchantID, strconv.FormatInt(1900000001+n, 10))
		described.AppID = cmp.Or(described.AppID, fmt.Sprintf("wx%016d", 1+n))
	case Alipay:
		described.MerchantID = cmp.Or(described.MerchantID, fmt.Sprintf("2088%012d", n))
		described.AppID = cmp.Or(described.AppID, fmt.Sprintf("2021%012d", n))
		described.QRProductCode = cmp.Or(described.QRProductCode, alipay.FaceToFace)
	default:
		return fmt.Errorf("account %q: the kind %q is neither wechat nor alipay", described.Name, described.Kind)
	}
	if described.Name == "" || s.findAccount(func(a *account) bool {
		return a.Name == described.Name || a.MerchantID == described.MerchantID || a.Kind == Alipay && a.AppID == described.AppID
	}) != nil {
		return fmt.Errorf("account %q needs a name and ids of its own", described.Name)
	}
	a := &account{
		Account: described, notifyURL: s.config.MerchantURL + "/hooks/" + described.Name,
		orders: map[string]*order{}, paymentByID: map[string]*payment{}, refundByKey: map[refundKey]*refund{},
		billFaults: map[billKey]BillFault{},
	}
	s.accounts = append(s.accounts, a)
	return s.equip(a)
}

func (s *Sandbox) findAccount(matches func(*account) bool) *account {
	if i := slices.IndexFunc(s.accounts, matches); i >= 0 {
		return s.accounts[i]
	}
	return nil
}

func (s *Sandbox) account(name string) (*account, error) {
	if found := s.findAccount(func(a *account) bool { return a.Name == name }); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("the sandbox has no account %q", name)
}

// Accounts lists the accounts with their ids filled in.
func (s *Sandbox) Accounts() []Account {
	accounts := make([]Account, len(s.accounts))
	for i, a := range s.accounts {
		accounts[i] = a.Account
	}
	return accounts
}

// Gateways gives a real client for each account, by name.
func (s *Sandbox) Gateways() (map[string]channels.Gateway, error) {
	gateways := map[string]channels.Gateway{}
	for _, a := range s.accounts {
		var err error
		if a.Kind == WeChat {
			gateways[a.Name], err = wechat.New(s.WeChatConfig(a.Name))
		} else {
			gateways[a.Name], err = alipay.New(s.AlipayConfig(a.Name))
		}
		if err != nil {
			return nil, fmt.Errorf("account %q: %w", a.Name, err)
		}
	}
	return gateways, nil
}

// WeChatConfig is what a client needs for a WeChat Pay account. It is empty for any other name.
func (s *Sandbox) WeChatConfig(name string) wechat.Config {
	a, err := s.account(name)
	if err != nil || a.Kind != WeChat {
		return wechat.Config{}
	}
	keys := s.config.Keys
	config := wechat.Config{
		MchID: a.MerchantID, AppID: a.AppID, AppIDs: a.AppIDs, SerialNo: merchantSerial, PrivateKey: keys.WeChatMerchant, APIv3Key: keys.APIv3Key,
		NotifyURL: a.notifyURL, BaseURL: s.config.URL, Now: s.config.Now, Transport: s.clientTransport(), NoBreaker: s.inProcess,
	}
	if !a.Certificates {
		config.PublicKeys = map[string]*rsa.PublicKey{publicKeyID: &keys.WeChatPay.PublicKey}
	}
	return config
}

// AlipayConfig is what a client needs for an Alipay account. It is empty for any other name.
func (s *Sandbox) AlipayConfig(name string) alipay.Config {
	a, err := s.account(name)
	if err != nil || a.Kind != Alipay {
		return alipay.Config{}
	}
	keys := s.config.Keys
	config := alipay.Config{
		AppID: a.AppID, SellerID: a.MerchantID, PrivateKey: keys.AlipayApp, Certificates: a.issued, QRProductCode: a.QRProductCode,
		NotifyURL: a.notifyURL, GatewayURL: s.config.URL + "/gateway.do",
		Now: s.config.Now, Transport: s.clientTransport(), NoBreaker: s.inProcess,
	}
	if !a.Certificates {
		config.AlipayPublicKey = &keys.Alipay.PublicKey
	}
	if len(a.AppIDs) > 0 {
		config.MiniProgramID = a.AppIDs[0]
	}
	return config
}

func (s *Sandbox) clientTransport() http.RoundTripper {
	if s.inProcess {
		return Transport(s)
	}
	return nil
}

// ServeHTTP serves both channels' APIs, and the page on which a buyer pays.
func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, channels.MaxNoticeBytes)
	s.routes.ServeHTTP(w, r)
}

// Transport hands each request to a handler on the caller's goroutine, whatever host it names.
func Transport(handler http.Handler) http.RoundTripper { return handlerTransport{handler} }

type handlerTransport struct{ handler http.Handler }

func (t handlerTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	defer func() {
		cause := recover()
		if aborted, _ := cause.(error); errors.Is(aborted, http.ErrAbortHandler) {
			err = errors.New("the connection was lost")
		} else if cause != nil {
			panic(cause)
		}
	}()
	served := request.Clone(request.Context())
	served.RequestURI = served.URL.RequestURI()
	if served.Body == nil {
		served.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, served)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}
