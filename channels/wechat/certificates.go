package wechat

import (
	"cmp"
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

const (
	publicKeyPrefix = "PUB_KEY_ID_"
	// renewalTimeout leaves time to answer a notice, for which WeChat Pay waits five seconds.
	renewalTimeout = 3 * time.Second
)

// ErrNoCertificates means that WeChat Pay keeps no platform certificate for the merchant, and signs with its public key.
var ErrNoCertificates = fmt.Errorf("%w: the merchant has no platform certificate, so WeChat Pay's public key must be configured", channels.ErrCredentials)

// findKey downloads the platform certificates if the serial number may be that of a new one.
func (g *Gateway) findKey(ctx context.Context, serial string) (*rsa.PublicKey, error) {
	if key := g.keyring.Keys()[serial]; key != nil {
		return key, nil
	}
	unknown := fmt.Errorf("%w: no public key is configured for Wechatpay-Serial %.64q", channels.ErrBadSignature, serial)
	if serial == "" || strings.HasPrefix(serial, publicKeyPrefix) {
		return nil, unknown
	}
	if err := g.renewCertificates(ctx); err != nil {
		return nil, fmt.Errorf("%w, and the platform certificates were not downloaded: %w", unknown, err)
	}
	if key := g.keyring.Keys()[serial]; key != nil {
		return key, nil
	}
	return nil, unknown
}

func (g *Gateway) renewCertificates(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	return g.keyring.Renew(ctx, func(ctx context.Context) (wire.Keys, error) {
		certificates, err := g.PlatformCertificates(ctx)
		return keysOf(certificates), err
	})
}

func keysOf(certificates []*x509.Certificate) wire.Keys {
	keys := wire.Keys{}
	for _, certificate := range certificates {
		if key, ok := certificate.PublicKey.(*rsa.PublicKey); ok {
			keys[wire.WeChatSerial(certificate)] = key
		}
	}
	return keys
}

// PlatformCertificates downloads the certificates that WeChat Pay signs with. They come encrypted with the APIv3 key, so
// this is the one call that shows that key to be right.
func (g *Gateway) PlatformCertificates(ctx context.Context) ([]*x509.Certificate, error) {
	const path = "/v3/certificates"
	answer, err := g.send(ctx, http.MethodGet, path, nil)
	if isProbe(answer) {
		answer, err = g.send(ctx, http.MethodGet, path, nil)
	}
	if err != nil {
		return nil, err
	}
	certificates, err := g.unsealCertificates(answer)
	if err != nil {
		return nil, err
	}
	// The first download can be checked only with a key that it brings. The encryption shows who sent it.
	serial := answer.Header.Get("Wechatpay-Serial")
	key := cmp.Or(g.keyring.Keys()[serial], keysOf(certificates)[serial])
	if key == nil {
		return nil, fmt.Errorf("%w: the certificates are signed by the unknown key %.64q", channels.ErrBadSignature, serial)
	}
	if err := g.verifyWith(key, answer.Header, answer.Body); err != nil {
		return nil, err
	}
	return certificates, nil
}

func (g *Gateway) unsealCertificates(answer wire.Answer) ([]*x509.Certificate, error) {
	var list struct {
		Code string `json:"code"`
		Data []struct {
			Certificate sealedResource `json:"encrypt_certificate"`
		} `json:"data"`
	}
	err := json.Unmarshal(answer.Body, &list)
	switch {
	case list.Code == "RESOURCE_NOT_EXISTS" || list.Code == "NOT_ENOUGH":
		return nil, ErrNoCertificates
	case err != nil || answer.Status != http.StatusOK || len(list.Data) == 0:
		return nil, errors.New(describeAnswer(answer) + " with no certificate in it")
	}
	var certificates []*x509.Certificate
	for _, listed := range list.Data {
		text, err := g.unseal(listed.Certificate)
		if err != nil {
			return nil, fmt.Errorf("%w: the APIv3 key does not decrypt the platform certificates", channels.ErrCredentials)
		}
		chain, err := channels.ParseCertificates(text)
		if err != nil {
			return nil, fmt.Errorf("a platform certificate %w", err)
		}
		certificates = append(certificates, chain[0])
	}
	return certificates, nil
}
