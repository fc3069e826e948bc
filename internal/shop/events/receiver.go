package events

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// postTimeout is within the 15 to 30 seconds that Standard Webhooks advises, and leaves a job time to record the answer.
const postTimeout = 20 * time.Second

// Target is where the shop takes its events.
type Target struct {
	URL string
	// Secrets are Standard Webhooks secrets. Each signs every event, so that the shop can change over when it likes.
	Secrets     []string
	Concurrency int
}

// receiver is the shop's end of the webhooks.
type receiver struct {
	url     string
	signers []*webhooks.Webhook
	client  *http.Client
}

func newReceiver(target Target) (*receiver, error) {
	r := &receiver{url: target.URL, client: &http.Client{
		Timeout:       postTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: target.Concurrency, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, secret := range target.Secrets {
		signer, err := webhooks.NewWebhook(secret)
		if err != nil {
			return nil, errors.New(`a secret for events must be "whsec_" and Base64`)
		}
		r.signers = append(r.signers, signer)
	}
	return r, nil
}

// answerError is any answer but a success.
type answerError struct {
	status     int
	retryAfter time.Duration // zero if the shop did not say
}

func (e *answerError) Error() string { return fmt.Sprintf("the shop answered %d", e.status) }

func (r *receiver) post(ctx context.Context, event Event, now time.Time) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	signatures := make([]string, len(r.signers))
	for i, signer := range r.signers {
		if signatures[i], err = signer.Sign(event.ID, now, body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(webhooks.HeaderWebhookID, event.ID)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	response, err := r.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return &answerError{response.StatusCode, retryAfter(response.Header.Get("Retry-After"), now)}
	}
	return nil
}

// retryAfter reads the header in either of its forms: seconds, or a date.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}

// withoutURL drops the address, which may hold a token.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
