package events

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	postTimeout = 10 * time.Second
	// lease lets a killed server's deliveries resume within a minute.
	lease = 45 * time.Second
	// Tries are 5 seconds apart at first, doubling to an hour, and never end.
	firstRetry, longestRetry = 5 * time.Second, time.Hour
	// triesBeforeTicket is reached after about twenty minutes.
	triesBeforeTicket = 9
	// undelivered is one cause for all events, since what fails is the shop.
	undelivered = "events/undelivered"
)

// Courier delivers events to the shop, at least once each and in no promised order.
type Courier struct {
	pool   *pgxpool.Pool
	url    string
	signer *webhooks.Webhook
	client *http.Client
	now    func() time.Time
	logger *slog.Logger
}

// Delivery is one try at one event.
type Delivery struct {
	Position int64 `json:"position"`
	Try      int   `json:"try"`
}

// NewCourier takes a Standard Webhooks secret.
func NewCourier(pool *pgxpool.Pool, target, secret string, now func() time.Time, logger *slog.Logger) (*Courier, error) {
	signer, err := webhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New(`events.secret must be "whsec_" and Base64`)
	}
	client := &http.Client{
		Timeout:       postTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Courier{pool: pool, url: target, signer: signer, client: client, now: now, logger: logger}, nil
}

// Claim takes up to limit due events, which come due again unless they are delivered in time.
func (c *Courier) Claim(ctx context.Context, tx pgx.Tx, limit int) (claimed []Delivery, err error) {
	now, statements := c.now(), batch.Statements()
	statements.Queue(`
		WITH claimed AS (
			UPDATE events SET due_at = $2, tries = tries + 1 WHERE position = ANY(ARRAY(
				SELECT position FROM events WHERE due_at <= $1 ORDER BY due_at LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING position, tries)
		SELECT * FROM claimed ORDER BY position`, now, now.Add(lease), limit).Query(func(rows pgx.Rows) error {
		claimed, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Delivery])
		return err
	})
	err = tx.SendBatch(ctx, statements).Close()
	return claimed, err
}

// Deliver posts an event and records how that went. It does nothing if a later try has taken over.
func (c *Courier) Deliver(ctx context.Context, d Delivery) error {
	rows, _ := c.pool.Query(ctx, `SELECT `+columns+` FROM events WHERE position = $1 AND tries = $2 AND due_at IS NOT NULL`, d.Position, d.Try)
	event, err := pgx.CollectOneRow(rows, scan)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	failure := c.post(ctx, event)
	now, statements := c.now(), &pgx.Batch{}
	if failure == nil {
		statements.Queue(`UPDATE events SET due_at = NULL, delivered_at = $2 WHERE position = $1`, d.Position, now)
		if d.Try > triesBeforeTicket {
			tickets.Settle(statements, undelivered, "The shop has taken event "+event.ID+".", fsm.System, now)
		}
		return c.pool.SendBatch(ctx, statements).Close()
	}
	c.logger.Warn("event not delivered", "event", event.ID, "try", d.Try, "error", failure)
	statements.Queue(`UPDATE events SET due_at = $2 WHERE position = $1 AND due_at IS NOT NULL`,
		d.Position, now.Add(min(firstRetry<<min(d.Try-1, 16), longestRetry)))
	if d.Try >= triesBeforeTicket {
		tickets.Raise(statements, tickets.Ticket{
			Cause: undelivered, Kind: "EVENTS_UNDELIVERED", Severity: tickets.High, OpenedAt: now,
			Evidence: fmt.Sprintf("The shop has not taken event %s (%s, order %s) in %d tries: %v. Tries go on.", event.ID, event.Type, event.Data.OrderID, d.Try, failure),
		}, fsm.System)
	}
	return c.pool.SendBatch(ctx, statements).Close()
}

func (c *Courier) post(ctx context.Context, event Event) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	now := c.now()
	signature, err := c.signer.Sign(event.ID, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(webhooks.HeaderWebhookID, event.ID)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	response, err := c.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the shop answered %d", response.StatusCode)
	}
	return nil
}

// withoutURL drops the address, which may hold a token.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
