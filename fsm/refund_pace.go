package fsm

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

const (
	// paceWindow is the channel's second, and a little for the way there.
	paceWindow = 1100 * time.Millisecond
	// paceTrust is how long after a success, with no failure since, calls are expected to succeed.
	paceTrust = 5 * time.Second
	// longestTurn bounds the wait of a backlog, which may go at full speed again at any time.
	longestTurn = time.Minute
	// A call waits this long for the answers that would show whether calls succeed.
	pacePoll, pacePolls = 50 * time.Millisecond, 20
)

// Pace keeps one merchant's failing refund calls within a channel's limit, over all servers. Nobody knows beforehand
// whether a call will fail. So calls go freely while they succeed, and otherwise each is counted as failing until it has succeeded.
type Pace struct {
	Merchant  string
	PerSecond int // zero for no limit
}

// Turn is the answer to [Machine.TakeTurn].
type Turn struct {
	WaitUntil time.Time // zero if the calls may be made now

	pace    Pace
	calls   int
	counted time.Time // when the calls were counted as failing; zero if they were not
	fresh   bool      // a success is on record from the last second, so another adds nothing
}

// paceRow is a row of refund_pace.
type paceRow struct {
	succeededAt, failedAt, nextTurn time.Time
	calls                           []time.Time
}

const selectPace = `SELECT succeeded_at, failed_at, next_turn, calls FROM refund_pace WHERE merchant = $1`

func (p *paceRow) scan(row pgx.Row) error {
	return row.Scan(orZero(&p.succeededAt), orZero(&p.failedAt), orZero(&p.nextTurn), &p.calls)
}

func (p *paceRow) isFailing(now time.Time) bool { return now.Sub(p.failedAt) < paceWindow }

func (p *paceRow) isTrusted(now time.Time) bool {
	return now.Sub(p.succeededAt) < paceTrust && !p.succeededAt.Before(p.failedAt) && !p.isFailing(now)
}

// TakeTurn asks whether so many calls, all of which could fail, may be made now. If they may, follow them with [Machine.EndTurn].
func (m *Machine) TakeTurn(ctx context.Context, pace Pace, calls int) (turn Turn, err error) {
	if turn = (Turn{pace: pace, calls: calls}); pace.PerSecond == 0 || calls == 0 {
		return turn, nil
	}
	for poll := 0; ; poll++ {
		// With no row, nothing is trusted. Any other error comes again from changePace.
		if seen := (paceRow{}); seen.scan(m.pool.QueryRow(ctx, selectPace, pace.Merchant)) == nil && seen.isTrusted(m.now()) {
			turn.fresh = m.now().Sub(seen.succeededAt) < time.Second
			return turn, nil
		}
		err := m.changePace(ctx, pace, func(p *paceRow, now time.Time) {
			switch {
			case len(p.calls)+calls <= max(calls, pace.PerSecond):
				turn.counted, p.calls = now, append(p.calls, slices.Repeat([]time.Time{now}, calls)...)
			case p.isFailing(now) || poll == pacePolls:
				p.nextTurn = p.nextTurn.Add(paceWindow * time.Duration(calls) / time.Duration(pace.PerSecond))
				if wait := p.nextTurn.Sub(now); wait < paceWindow || wait > longestTurn {
					p.nextTurn = now.Add(paceWindow)
				}
				turn.WaitUntil = p.nextTurn
			}
		})
		if err != nil || !turn.counted.IsZero() || !turn.WaitUntil.IsZero() {
			return turn, err
		}
		select {
		case <-ctx.Done():
			return turn, ctx.Err()
		case <-time.After(pacePoll):
		}
	}
}

// EndTurn says how many of a turn's calls failed, and whether the channel accepted a refund.
func (m *Machine) EndTurn(ctx context.Context, turn Turn, failed int, accepted bool) error {
	if turn.pace.PerSecond == 0 || failed == 0 && turn.counted.IsZero() && (turn.fresh || !accepted) {
		return nil
	}
	return m.changePace(ctx, turn.pace, func(p *paceRow, now time.Time) {
		for range turn.calls {
			if i := slices.IndexFunc(p.calls, turn.counted.Equal); i >= 0 {
				p.calls = slices.Delete(p.calls, i, i+1)
			}
		}
		p.calls = append(p.calls, slices.Repeat([]time.Time{now}, failed)...)
		if failed > 0 {
			p.failedAt = now
		} else if accepted {
			p.succeededAt = now
		}
	})
}

func (m *Machine) changePace(ctx context.Context, pace Pace, change func(p *paceRow, now time.Time)) error {
	return m.transact(ctx, func(tx pgx.Tx) error {
		var p paceRow
		statements := &pgx.Batch{}
		statements.Queue(`SET LOCAL synchronous_commit = off`) // a second's count is not worth a wait for the disk
		statements.Queue(`INSERT INTO refund_pace (merchant) VALUES ($1) ON CONFLICT DO NOTHING`, pace.Merchant)
		statements.Queue(selectPace+` FOR NO KEY UPDATE`, pace.Merchant).QueryRow(p.scan)
		if err := tx.SendBatch(ctx, statements).Close(); err != nil {
			return err
		}
		now := m.now()
		p.calls = slices.DeleteFunc(p.calls, func(at time.Time) bool { return now.Sub(at) >= paceWindow })
		change(&p, now)
		_, err := tx.Exec(ctx, `UPDATE refund_pace SET succeeded_at = $2, failed_at = $3, next_turn = $4, calls = $5 WHERE merchant = $1`,
			pace.Merchant, zeronull.Timestamptz(p.succeededAt), zeronull.Timestamptz(p.failedAt), zeronull.Timestamptz(p.nextTurn), p.calls)
		return err
	})
}
