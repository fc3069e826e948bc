package sandbox

import (
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Keys are both sides' secrets. All accounts share them, and any number of sandboxes may.
type Keys struct {
	WeChatMerchant *rsa.PrivateKey
	WeChatPay      *rsa.PrivateKey
	APIv3Key       string
	AlipayApp      *rsa.PrivateKey
	Alipay         *rsa.PrivateKey
}

var processKeys = sync.OnceValues(func() (*Keys, error) { return NewKeys(2048) })

// NewKeys makes keys of the given size. The channels use 2048 bits; 1024 sign several times faster in a simulation.
func NewKeys(bits int) (*Keys, error) {
	keys := &Keys{APIv3Key: (rand.Text() + rand.Text())[:32]}
	var group errgroup.Group
	for _, key := range []**rsa.PrivateKey{&keys.WeChatMerchant, &keys.WeChatPay, &keys.AlipayApp, &keys.Alipay} {
		group.Go(func() (err error) {
			*key, err = rsa.GenerateKey(rand.Reader, bits)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("make the sandbox's keys: %w", err)
	}
	return keys, nil
}

func (k *Keys) check() error {
	if k.WeChatPay == nil || k.Alipay == nil || k.WeChatMerchant == nil || k.AlipayApp == nil || len(k.APIv3Key) != 32 {
		return errors.New("the sandbox needs four RSA keys and an APIv3 key of 32 characters")
	}
	return nil
}
