package simulation

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"
)

// dice are the draws of one subject, such as an order. Each has its own, so that a change in one part of the
// service leaves the rest of a seed's story as it was.
type dice struct{ *rand.Rand }

func (w *world) dice(subject ...string) dice {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := fmt.Sprint(subject)
	if w.rolled[key].Rand == nil {
		w.rolled[key] = w.freshDice(subject...)
	}
	return w.rolled[key]
}

// freshDice give a subject's draws from the first again.
func (w *world) freshDice(subject ...string) dice {
	return dice{rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, w.seed, subject))))}
}

func (d dice) chance(percent float64) bool { return d.Float64()*100 < percent }

// upTo gives whole seconds, from one to the limit.
func (d dice) upTo(limit time.Duration) time.Duration {
	return time.Duration(1+d.Int64N(int64(limit/time.Second))) * time.Second
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
