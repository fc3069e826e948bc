package channels

import (
	"bytes"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"strings"
)

// ParsePrivateKey reads an RSA private key as the channels' tools hand it over: PKCS #8 or PKCS #1, as PEM or as
// bare Base64.
func ParsePrivateKey(text []byte) (*rsa.PrivateKey, error) {
	der := keyBytes(text)
	if parsed, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		if key, ok := parsed.(*rsa.PrivateKey); ok {
			return key, nil
		}
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if publicKey(der) != nil {
		return nil, errors.New("holds a public key or certificate where the private key belongs")
	}
	return nil, errors.New("is not an unencrypted RSA private key in PEM or Base64")
}

// ParsePublicKey reads an RSA public key, or takes it from a certificate, as PEM or as bare Base64.
func ParsePublicKey(text []byte) (*rsa.PublicKey, error) {
	if key := publicKey(keyBytes(text)); key != nil {
		return key, nil
	}
	if _, err := ParsePrivateKey(text); err == nil {
		return nil, errors.New("holds a private key where the channel's public key belongs")
	}
	return nil, errors.New("is not an RSA public key or certificate in PEM or Base64")
}

// ParseCertificates reads the certificates of a PEM file in order. It skips those that Go cannot read, such as the SM2
// one among Alipay's roots.
func ParseCertificates(text []byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(bytes.TrimPrefix(text, []byte("\ufeff"))); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	if len(certificates) == 0 {
		return nil, errors.New("is not an RSA certificate in PEM")
	}
	return certificates, nil
}

// keyBytes gives nil for text that is neither PEM nor Base64.
func keyBytes(text []byte) []byte {
	trimmed := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if block, _ := pem.Decode([]byte(trimmed)); block != nil {
		return block.Bytes
	}
	der, err := base64.StdEncoding.DecodeString(trimmed)
	if err != nil {
		return nil
	}
	return der
}

func publicKey(der []byte) *rsa.PublicKey {
	if certificate, err := x509.ParseCertificate(der); err == nil {
		der = certificate.RawSubjectPublicKeyInfo
	}
	if parsed, err := x509.ParsePKIXPublicKey(der); err == nil {
		key, _ := parsed.(*rsa.PublicKey)
		return key
	}
	key, _ := x509.ParsePKCS1PublicKey(der)
	return key
}
