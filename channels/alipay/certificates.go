package alipay

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

// Certificates are the three files that Alipay's console gives an application in certificate mode.
type Certificates struct {
	App    *x509.Certificate   // 应用公钥证书
	Alipay *x509.Certificate   // 支付宝公钥证书: the first in its file
	Roots  []*x509.Certificate // 支付宝根证书, in the order of its file
}

// check catches files that were put in each other's places, and gives Alipay's key.
func (c *Certificates) check(private *rsa.PrivateKey) (wire.Keys, error) {
	if c.App == nil || c.Alipay == nil || wire.AlipayRootSN(c.Roots) == "" {
		return nil, errors.New("certificate mode needs the application's certificate, Alipay's, and Alipay's roots")
	}
	key, isRSA := c.Alipay.PublicKey.(*rsa.PublicKey)
	switch {
	case !private.PublicKey.Equal(c.App.PublicKey):
		return nil, errors.New("the application's certificate (应用公钥证书) is not that of the private key")
	case !isRSA || c.Alipay.IsCA || private.PublicKey.Equal(key):
		return nil, errors.New("Alipay's certificate must be 支付宝公钥证书, not the application's or a root")
	case !c.Roots[0].IsCA:
		return nil, errors.New("the root certificates must be 支付宝根证书, not the application's or Alipay's own")
	}
	return wire.Keys{wire.AlipaySN(c.Alipay): key}, nil
}

// findKey gives the key that an answer names, and downloads its certificate if Alipay has replaced the one at hand.
func (g *Gateway) findKey(ctx context.Context, sn string) (*rsa.PublicKey, error) {
	if g.config.Certificates == nil {
		return g.config.AlipayPublicKey, nil
	}
	if sn == "" {
		sn = wire.AlipaySN(g.config.Certificates.Alipay)
	}
	if key := g.keyring.Keys()[sn]; key != nil {
		return key, nil
	}
	unknown := fmt.Errorf("%w: it names the unknown certificate %.40q", channels.ErrBadSignature, sn)
	if err := g.keyring.Renew(ctx, func(ctx context.Context) (wire.Keys, error) { return g.downloadKey(ctx, sn) }); err != nil {
		return nil, fmt.Errorf("%w, which was not downloaded: %w", unknown, err)
	}
	if key := g.keyring.Keys()[sn]; key != nil {
		return key, nil
	}
	return nil, unknown
}

// downloadKey trusts a certificate for its chain to the roots, since no key at hand can check the answer that brings it.
func (g *Gateway) downloadKey(ctx context.Context, sn string) (wire.Keys, error) {
	form, err := g.signedForm("alipay.open.app.alipaycert.download", struct {
		SN string `json:"alipay_cert_sn"`
	}{sn}, nil)
	if err != nil {
		return nil, err
	}
	answer, err := g.send(ctx, form)
	if err != nil {
		return nil, err
	}
	var download struct {
		Chain []byte `json:"alipay_cert_content"`
	}
	if json.Unmarshal(answer.content, &download) != nil || len(download.Chain) == 0 {
		return nil, fmt.Errorf("%s with no certificate in it", answer.verdict)
	}
	chain, err := channels.ParseCertificates(download.Chain)
	if err != nil {
		return nil, fmt.Errorf("the download %w", err)
	}
	_, err = chain[0].Verify(x509.VerifyOptions{
		Roots: poolOf(g.config.Certificates.Roots), Intermediates: poolOf(chain[1:]),
		CurrentTime: g.config.Now(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	})
	if err != nil {
		return nil, err
	}
	key, isRSA := chain[0].PublicKey.(*rsa.PublicKey)
	if !isRSA || wire.AlipaySN(chain[0]) != sn {
		return nil, errors.New("another certificate came")
	}
	return wire.Keys{sn: key}, nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
