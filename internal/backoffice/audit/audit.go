// Package audit checks that each stock and wallet balance is its opening balance plus its flow.
//
// Each hour it checks what has moved since the last audit, from a checkpoint, and so reads only the new flow.
// Each night it checks everything from the first row, and writes the checkpoints again.
package audit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/pg/watermark"
)

// Config is what the audits work with.
type Config struct {
	NextFull func(last time.Time) time.Time // when the next audit of everything is due
	Language string                         // of alerts: "en" or "zh"
	Pool     *pgxpool.Pool
	Alert    func(context.Context, pgx.Tx, alerts.Message) error
	Now      func() time.Time
	Registry prometheus.Registerer
}

// Auditor runs the audits. Any number may share a database, and each audit is done by one of them.
type Auditor struct {
	config   Config
	finished *prometheus.GaugeVec
}

// New makes an auditor, and registers its metrics.
func New(c Config) *Auditor {
	return &Auditor{config: c, finished: promauto.With(c.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "reconctl_audit_last_finished_timestamp_seconds", Help: "When balances were last checked against their flow, by any server.",
	}, []string{"subject", "scope"})}
}

// RunDue does the audits that are due by the clock, unless another server has them in hand.
func (a *Auditor) RunDue(ctx context.Context) (err error) {
	for _, s := range []subject{stock, wallets} {
		if failure := a.runIfDue(ctx, s); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.name, failure))
		}
	}
	return err
}

// progress is where a subject's audits stand.
type progress struct {
	flowID           int64
	lastAt, lastFull time.Time
}

const readProgress = `SELECT flow_id, last_at, last_full_at FROM audits WHERE subject = $1`

func scanProgress(row pgx.Row) (p progress, err error) {
	err = row.Scan(&p.flowID, (*zeronull.Timestamptz)(&p.lastAt), (*zeronull.Timestamptz)(&p.lastFull))
	return p, err
}

// due gives the full audit the nightly run's schedule, and the other each hour on the clock.
func (a *Auditor) due(p progress, now time.Time) (due, full bool) {
	full = p.lastFull.IsZero() || !a.config.NextFull(p.lastFull).After(now)
	return full || now.Truncate(time.Hour).After(p.lastAt), full
}

func (a *Auditor) runIfDue(ctx context.Context, s subject) error {
	pool, now := a.config.Pool, a.config.Now()
	p, err := scanProgress(pool.QueryRow(ctx, readProgress, s.name))
	if err != nil {
		return err
	}
	a.show(s, p)
	if due, _ := a.due(p, now); !due {
		return nil
	}
	committed, err := watermark.Committed(ctx, pool, s.flowTable, "id")
	if err != nil {
		return err
	}
	err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		// Of several servers, one gets the row. The others skip it, or find afterwards that nothing is due.
		if p, err = scanProgress(tx.QueryRow(ctx, readProgress+` FOR UPDATE SKIP LOCKED`, s.name)); err != nil {
			return err
		}
		due, full := a.due(p, now)
		if !due {
			return nil
		}
		pass := pass{subject: s, now: now, full: full, after: p.flowID, committed: max(committed, p.flowID)}
		if p.flowID, p.lastAt = pass.committed, now; full {
			pass.after, p.lastFull = 0, now
		}
		if err := a.run(ctx, tx, pass); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE audits SET flow_id = $2, last_at = $3, last_full_at = $4 WHERE subject = $1`, s.name, p.flowID, p.lastAt, p.lastFull)
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err == nil {
		a.show(s, p)
	}
	return err
}

func (a *Auditor) show(s subject, p progress) {
	a.finished.WithLabelValues(s.name, "changed").Set(float64(max(p.lastAt.Unix(), 0)))
	a.finished.WithLabelValues(s.name, "all").Set(float64(max(p.lastFull.Unix(), 0)))
}
