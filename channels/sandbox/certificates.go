package sandbox

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"math/big"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

// Serial numbers of the certificates that are not the channel's own.
const (
	rootSerial = iota + 0x5A01
	appSerial
	firstChannelSerial
)

// identity is what a channel signs with for one account.
type identity struct {
	wire.Signer
	id          string            // what a signature calls the key
	certificate *x509.Certificate // nil for a bare public key
	previous    *identity
}

// equip gives an account's channel its first key.
func (s *Sandbox) equip(a *account) error {
	keys := s.config.Keys
	key, id := keys.Alipay, ""
	if a.Kind == WeChat {
		key, id = keys.WeChatPay, publicKeyID
	}
	if !a.Certificates {
		signer, err := wire.NewSigner(key)
		a.identity.Store(&identity{Signer: signer, id: id})
		return err
	}
	if err := s.certify(a, key, firstChannelSerial); err != nil || a.Kind == WeChat {
		return err
	}
	root, rootErr := s.issueCertificate(&keys.WeChatMerchant.PublicKey, rootSerial)
	app, appErr := s.issueCertificate(&keys.AlipayApp.PublicKey, appSerial)
	a.issued = &alipay.Certificates{App: app, Alipay: a.identity.Load().certificate, Roots: []*x509.Certificate{root}}
	return errors.Join(rootErr, appErr)
}

// RenewCertificate makes an account's channel sign with a new certificate, which the merchant has to download.
func (s *Sandbox) RenewCertificate(accountName string) error {
	a, err := s.account(accountName)
	if err != nil {
		return err
	}
	if !a.Certificates {
		return errors.New("the account uses a public key, not certificates")
	}
	key, err := rsa.GenerateKey(rand.Reader, s.config.Keys.Alipay.N.BitLen())
	if err != nil {
		return err
	}
	return s.certify(a, key, a.identity.Load().certificate.SerialNumber.Int64()+1)
}

func (s *Sandbox) certify(a *account, key *rsa.PrivateKey, serial int64) error {
	signer, signerErr := wire.NewSigner(key)
	certificate, err := s.issueCertificate(&key.PublicKey, serial)
	if err = errors.Join(signerErr, err); err != nil {
		return err
	}
	id := wire.AlipaySN(certificate)
	if a.Kind == WeChat {
		id = wire.WeChatSerial(certificate)
	}
	a.identity.Store(&identity{signer, id, certificate, a.identity.Load()})
	return nil
}

// issueCertificate signs as the sandbox's authority, which borrows a key that no channel signs with.
func (s *Sandbox) issueCertificate(key *rsa.PublicKey, serial int64) (*x509.Certificate, error) {
	authority := &x509.Certificate{Subject: pkix.Name{CommonName: "reconctl sandbox root"}}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: "reconctl sandbox"},
		NotBefore: s.config.Now().Add(-time.Hour), NotAfter: s.config.Now().AddDate(5, 0, 0),
	}
	if serial == rootSerial {
		template.Subject, template.IsCA, template.BasicConstraintsValid = authority.Subject, true, true
	}
	der, err := x509.CreateCertificate(rand.Reader, template, authority, key, s.config.Keys.WeChatMerchant)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

func (i *identity) pem() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.certificate.Raw})
}

// wechatCertificates lists the present certificate and the one before it, as WeChat Pay does during a change.
func (s *Sandbox) wechatCertificates(a *account, _ *http.Request, _ []byte) task {
	return task{Call{Operation: OpCertificates}, func(Fault) reply {
		if !a.Certificates {
			return wechatError(http.StatusNotFound, "RESOURCE_NOT_EXISTS", "无可用的平台证书，请在商户平台-API安全申请使用微信支付公钥")
		}
		type listed struct {
			SerialNo    string       `json:"serial_no"`
			ExpireTime  string       `json:"expire_time"`
			Certificate wechatSealed `json:"encrypt_certificate"`
		}
		var list struct {
			Data []listed `json:"data"`
		}
		for i := a.identity.Load(); i != nil && len(list.Data) < 2; i = i.previous {
			sealed, err := s.sealWeChat("certificate", i.pem())
			if err != nil {
				return wechatError(http.StatusInternalServerError, "SYSTEM_ERROR", err.Error())
			}
			list.Data = append(list.Data, listed{i.id, wechatTime(i.certificate.NotAfter), sealed})
		}
		return reply{http.StatusOK, list}
	}}
}

func (s *Sandbox) alipayCertificate(a *account, request alipayRequest) task {
	return task{Call{Operation: OpCertificates}, func(Fault) reply {
		for i := a.identity.Load(); a.Certificates && i != nil; i = i.previous {
			if i.id == request.AlipayCertSN {
				return alipaySuccess(alipayAnswer{AlipayCertContent: i.pem()})
			}
		}
		return alipayRefusal("CERT_NOT_EXIST")
	}}
}
