package wire

import (
	"context"
	"crypto/rsa"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/reconctl/reconctl/channels"
)

const (
	// downloadPause limits what anyone can cause by sending notices with made-up serial numbers.
	downloadPause = time.Minute
	// staleAfter is half of the longest gap between downloads that WeChat Pay allows.
	staleAfter = 6 * time.Hour
)

// Keys are a channel's public keys, by the id that its signatures name.
type Keys map[string]*rsa.PublicKey

// Keyring holds the keys that were configured, and those of the certificates that were last downloaded.
type Keyring struct {
	configured Keys
	now        func() time.Time
	current    atomic.Pointer[keySet]

	turn      chan struct{} // held during a download; guards what follows
	notBefore time.Time
	failure   error
}

type keySet struct {
	keys         Keys
	downloadedAt time.Time
}

// NewKeyring starts with the configured keys, which it never drops.
func NewKeyring(configured Keys, now func() time.Time) *Keyring {
	k := &Keyring{configured: maps.Clone(configured), now: now, turn: make(chan struct{}, 1)}
	k.current.Store(&keySet{keys: k.configured})
	return k
}

// Keys gives the keys that are trusted now. The caller must not change them.
func (k *Keyring) Keys() Keys { return k.current.Load().keys }

// Stale reports whether downloaded keys are due for renewal, and nobody is renewing them.
func (k *Keyring) Stale() bool {
	at := k.current.Load().downloadedAt
	return !at.IsZero() && k.now().Sub(at) > staleAfter && len(k.turn) == 0
}

// Renew replaces the downloaded keys. Callers take turns, and one that comes soon after a download gets its result.
func (k *Keyring) Renew(ctx context.Context, download func(context.Context) (Keys, error)) error {
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if k.now().Before(k.notBefore) {
		return k.failure
	}
	keys, err := download(ctx)
	pause := downloadPause
	switch {
	case err == nil:
		all := Keys{}
		maps.Copy(all, keys)
		maps.Copy(all, k.configured)
		k.current.Store(&keySet{all, k.now()})
	case !errors.Is(err, channels.ErrCredentials):
		pause = breakerPause // an outage may end at any moment, and until then no answer can be checked
	}
	k.notBefore, k.failure = k.now().Add(pause), err
	return err
}
