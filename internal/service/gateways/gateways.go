// Package gateways reads the key files that the configuration names, and builds each account's gateway.
package gateways

import (
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/wechat"
	"github.com/reconctl/reconctl/internal/service/config"
)

const (
	apiV3KeyLength = 32
	minKeyBits     = 2048
)

var errNoCertificate = errors.New("is not an RSA certificate in PEM")

// Open reads the key files, and builds the gateway of each account that has one, by name. It makes no call.
func Open(c *config.Config, now func() time.Time) (map[string]channels.Gateway, error) {
	gateways := map[string]channels.Gateway{}
	var all []error
	for _, name := range c.AccountNames() {
		gateway, _, err := OpenAccount(c, name, now)
		if gateway != nil {
			gateways[name] = gateway
		}
		all = append(all, err)
	}
	if err := errors.Join(all...); err != nil {
		return nil, err
	}
	return gateways, nil
}

// OpenForBills is Open for work that starts no payment, and so needs no address for the channels to call back.
func OpenForBills(c *config.Config, now func() time.Time) (map[string]channels.Gateway, error) {
	billsOnly := *c
	billsOnly.Books.Source = config.BooksFiles
	return Open(&billsOnly, now)
}

// KeyFile is a key or certificate that an account names.
type KeyFile struct {
	Path    string
	Private bool
	Expires time.Time // zero unless it is a certificate
}

// OpenAccount builds one account's gateway, which is nil for a wallet or one with no keys, and lists the files that it read.
func OpenAccount(c *config.Config, name string, now func() time.Time) (channels.Gateway, []KeyFile, error) {
	if c.IsKeyless(name) {
		return nil, nil, nil
	}
	r := &keyReader{config: c, table: "accounts." + name}
	account := c.Accounts[name]
	var build func() (channels.Gateway, error)
	switch account.Kind {
	case config.KindWeChat:
		settings := r.weChat(account)
		settings.NotifyURL, settings.Now = r.notifyURL(name, account.BaseURL), now
		build = func() (channels.Gateway, error) { return wechat.New(settings) }
	case config.KindAlipay:
		settings := r.alipay(account)
		settings.NotifyURL, settings.Now = r.notifyURL(name, account.GatewayURL), now
		build = func() (channels.Gateway, error) { return alipay.New(settings) }
	default:
		return nil, nil, nil
	}
	if len(r.faults) == 0 {
		if gateway, err := build(); r.record(r.table, err) {
			return gateway, r.files, nil
		}
	}
	return nil, r.files, errors.Join(r.faults...)
}

// keyReader reads one account's files. After a fault its methods record it and return nil.
type keyReader struct {
	config *config.Config
	faults []error
	table  string
	files  []KeyFile
	own    *rsa.PrivateKey
}

// record keeps err, if there is one, and reports whether all was well.
func (r *keyReader) record(key string, err error) bool {
	if err != nil {
		r.faults = append(r.faults, r.config.Fault(key, err))
	}
	return err == nil
}

func (r *keyReader) add(key string, err error) bool { return r.record(r.table+"."+key, err) }

// notifyURL lets a sandbox call back to the listening address. A real channel cannot reach that.
func (r *keyReader) notifyURL(name, channelURL string) string {
	if r.config.PublicURL == "" && channelURL == "" && !r.config.Books.AreOutside() {
		r.record("public_url", fmt.Errorf("is missing: the channel of %s must be told where to call back", r.table))
	}
	return cmp.Or(r.config.PublicURL, "http://"+r.config.Listen) + "/hooks/" + name
}

func (r *keyReader) weChat(a config.Account) wechat.Config {
	r.readPrivateKey(a.PrivateKeyFile)
	if length := len(a.APIv3Key.Reveal()); r.add("api_v3_key", a.APIv3Key.Check()) && length != apiV3KeyLength {
		r.add("api_v3_key", fmt.Errorf("has %d characters; WeChat Pay's has %d", length, apiV3KeyLength))
	}
	if a.CertificateFile != "" {
		r.checkOwnCertificate(a)
	}
	keys := map[string]*rsa.PublicKey{}
	addKey := func(key, id string, public *rsa.PublicKey) {
		if earlier := keys[id]; earlier != nil && public != nil && !earlier.Equal(public) {
			r.add(key, fmt.Errorf("%s is already the id of another key", id))
		}
		keys[id] = public
	}
	if a.PublicKeyFile != "" {
		addKey("public_key_file", a.PublicKeyID, r.channelKey("public_key_file", a.PublicKeyFile))
	}
	for _, id := range slices.Sorted(maps.Keys(a.PublicKeyFiles)) {
		addKey("public_key_files", id, r.channelKey("public_key_files."+id, a.PublicKeyFiles[id]))
	}
	for _, file := range a.PlatformCertificateFiles {
		const key = "platform_certificate_files"
		if public, serial := r.certificate(key, file); public != nil && r.isChannels(key, file, public) {
			addKey(key, serial, public)
		}
	}
	appID := a.WeChatAppID
	if appID == "" && len(a.WeChatAppIDs) > 0 {
		appID = a.WeChatAppIDs[0]
	}
	return wechat.Config{MchID: a.MchID, AppID: appID, AppIDs: a.WeChatAppIDs, SerialNo: a.SerialNo, PrivateKey: r.own,
		APIv3Key: a.APIv3Key.Reveal(), PublicKeys: keys, BaseURL: a.BaseURL}
}

func (r *keyReader) alipay(a config.Account) alipay.Config {
	r.readPrivateKey(a.PrivateKeyFile)
	settings := alipay.Config{AppID: a.AlipayAppID, SellerID: a.SellerID, PrivateKey: r.own,
		QRProductCode: a.QRProductCode, MiniProgramID: a.OpAppID, GatewayURL: a.GatewayURL}
	if a.AlipayPublicKeyFile == "" {
		app, channel := r.chain("app_cert_file", a.AppCertFile), r.chain("alipay_cert_file", a.AlipayCertFile)
		if roots := r.chain("alipay_root_cert_file", a.AlipayRootCertFile); app != nil && channel != nil {
			settings.Certificates = &alipay.Certificates{App: app[0], Alipay: channel[0], Roots: roots}
		}
		return settings
	}
	const key = "alipay_public_key_file"
	settings.AlipayPublicKey = r.channelKey(key, a.AlipayPublicKeyFile)
	if settings.AlipayPublicKey != nil && !r.files[len(r.files)-1].Expires.IsZero() {
		r.accept(key, a.AlipayPublicKeyFile, errors.New("is a certificate, so the application is in certificate mode: "+
			"name it as alipay_cert_file, and add app_cert_file and alipay_root_cert_file"))
	}
	return settings
}

// read returns a file's text, and the certificates if it holds any.
func (r *keyReader) read(key, file string) (text []byte, chain []*x509.Certificate, ok bool) {
	// A key pasted where its file's name belongs must not be repeated in an error.
	const longerThanAnyName = 300
	if len(file) > longerThanAnyName || strings.Contains(file, "-----") {
		return nil, nil, r.add(key, errors.New("must name a file, not hold the key itself"))
	}
	found := KeyFile{Path: r.config.Path(file), Private: key == "private_key_file"}
	text, err := config.ReadSmallFile(found.Path)
	if !r.add(key, err) {
		return nil, nil, false
	}
	// A bundle of roots has no one date: some of them may have expired and do no harm.
	if chain, err = channels.ParseCertificates(text); err == nil && key != "alipay_root_cert_file" {
		found.Expires = chain[0].NotAfter
	}
	r.files = append(r.files, found)
	return text, chain, true
}

func (r *keyReader) chain(key, file string) []*x509.Certificate {
	_, chain, ok := r.read(key, file)
	if ok && chain == nil {
		r.accept(key, file, errNoCertificate)
	}
	return chain
}

// accept records what is wrong with a file's content; the reason follows the file's name.
func (r *keyReader) accept(key, file string, reason error) bool {
	return reason == nil || r.add(key, fmt.Errorf("%s %w", r.config.Path(file), reason))
}

func (r *keyReader) readPrivateKey(file string) {
	const key = "private_key_file"
	if text, _, ok := r.read(key, file); ok {
		private, err := channels.ParsePrivateKey(text)
		if err == nil && private.N.BitLen() < minKeyBits {
			err = fmt.Errorf("has %d bits; the channels need %d", private.N.BitLen(), minKeyBits)
		}
		if r.accept(key, file, err) {
			r.own = private
		}
	}
}

func (r *keyReader) channelKey(key, file string) *rsa.PublicKey {
	if text, _, ok := r.read(key, file); ok {
		if public, err := channels.ParsePublicKey(text); r.accept(key, file, err) && r.isChannels(key, file, public) {
			return public
		}
	}
	return nil
}

// isChannels catches the commonest mix-up, after which every notice would be refused as forged.
func (r *keyReader) isChannels(key, file string, public *rsa.PublicKey) bool {
	if r.own != nil && r.own.PublicKey.Equal(public) {
		return r.accept(key, file, errors.New("holds your own public key: download the channel's from its console"))
	}
	return true
}

// certificate returns a certificate's key, and its serial number as WeChat Pay writes it.
func (r *keyReader) certificate(key, file string) (public *rsa.PublicKey, serial string) {
	chain := r.chain(key, file)
	if chain == nil {
		return nil, ""
	}
	public, isRSA := chain[0].PublicKey.(*rsa.PublicKey)
	if !isRSA {
		r.accept(key, file, errNoCertificate)
	}
	return public, fmt.Sprintf("%X", chain[0].SerialNumber.Bytes())
}

func (r *keyReader) checkOwnCertificate(a config.Account) {
	const key = "certificate_file"
	public, serial := r.certificate(key, a.CertificateFile)
	switch {
	case public == nil || r.own == nil:
	case !r.own.PublicKey.Equal(public):
		r.accept(key, a.CertificateFile, errors.New("is not the certificate of private_key_file"))
	case !strings.EqualFold(strings.TrimLeft(serial, "0"), strings.TrimLeft(a.SerialNo, "0")):
		r.add("serial_no", fmt.Errorf("is %s, but the certificate's is %s", a.SerialNo, serial))
	}
}
