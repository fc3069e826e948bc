// Package wire holds what both channels' protocols have in common: RSA signatures, guarded calls, and the rules
// for requests and bills.
package wire

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"net/url"
	"slices"
)

// Signer makes Base64 signatures: RSA PKCS #1 v1.5 over SHA-256.
type Signer struct{ key *rsa.PrivateKey }

// NewSigner tries the key once, so that Sign cannot fail.
func NewSigner(key *rsa.PrivateKey) (Signer, error) {
	if key == nil {
		return Signer{}, errors.New("is missing")
	}
	if _, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, make([]byte, sha256.Size)); err != nil {
		return Signer{}, errors.New("cannot sign: " + err.Error())
	}
	return Signer{key}, nil
}

// Sign signs a message.
func (s Signer) Sign(message []byte) string {
	digest := sha256.Sum256(message)
	signature, _ := rsa.SignPKCS1v15(nil, s.key, crypto.SHA256, digest[:]) // NewSigner has tried the key
	return base64.StdEncoding.EncodeToString(signature)
}

// Verify reports whether a Base64 signature of the message was made with the key.
func Verify(key *rsa.PublicKey, message []byte, signature string) bool {
	raw, err := base64.StdEncoding.DecodeString(signature)
	digest := sha256.Sum256(message)
	return err == nil && rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], raw) == nil
}

// Lines is the text that WeChat Pay signs: each field and then the body, every one ended by a line feed.
func Lines(body []byte, fields ...string) []byte {
	message := make([]byte, 0, len(body)+128)
	for _, field := range fields {
		message = append(append(message, field...), '\n')
	}
	return append(append(message, body...), '\n')
}

// Pairs is the text that Alipay signs: the raw values, sorted by name and joined as a=1&b=2.
func Pairs(form url.Values, without ...string) []byte {
	var message []byte
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if slices.Contains(without, name) {
			continue
		}
		if len(message) > 0 {
			message = append(message, '&')
		}
		message = append(append(append(message, name...), '='), form.Get(name)...)
	}
	return message
}
