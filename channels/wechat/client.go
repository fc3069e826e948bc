package wechat

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

const (
	clockToleranceSeconds = 5 * 60
	probePrefix           = "WECHATPAY/SIGNTEST/"
)

// refusalError is a signed answer that the request was not carried out.
type refusalError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *refusalError) Error() string { return fmt.Sprintf("%s: %.200q", e.Code, e.Message) }

// refusalCode is empty for any error but a refusal.
func refusalCode(err error) string {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		return refusal.Code
	}
	return ""
}

// call makes a signed request, a POST if there is a body, and decodes the verified answer into result.
func (g *Gateway) call(ctx context.Context, path string, body, result any) error {
	method, payload := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
		method = http.MethodPost
	}
	if g.keyring.Stale() {
		_ = g.renewCertificates(ctx) // those at hand stay good for months
	}
	var answer wire.Answer
	err := g.caller.Guard(ctx, func(ctx context.Context) (err error) {
		answer, err = g.exchange(ctx, method, path, payload)
		if isProbe(answer) {
			answer, err = g.exchange(ctx, method, path, payload)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case answer.Status == http.StatusNoContent && result == nil:
		return nil
	case answer.Status == http.StatusOK:
		return json.Unmarshal(answer.Body, &result)
	case answer.Status == http.StatusTooManyRequests:
		return fmt.Errorf("%w: %s", channels.ErrRateLimited, describeAnswer(answer))
	case answer.Status < http.StatusBadRequest:
		return errors.New(describeAnswer(answer)) // the request may yet be carried out
	}
	refusal := &refusalError{}
	if json.Unmarshal(answer.Body, refusal) != nil || refusal.Code == "" {
		return errors.New(describeAnswer(answer))
	}
	return refusal
}

// exchange fails unless WeChat Pay is working, knows the merchant and has signed its answer.
func (g *Gateway) exchange(ctx context.Context, method, path string, payload []byte) (wire.Answer, error) {
	answer, err := g.send(ctx, method, path, payload)
	// A rate limit may come unsigned, and nothing is concluded from it.
	if err != nil || answer.Status == http.StatusTooManyRequests {
		return answer, err
	}
	if err := g.verify(ctx, answer.Header, answer.Body); err != nil {
		return answer, fmt.Errorf("%s: the answer cannot be trusted: %w", describeAnswer(answer), err)
	}
	return answer, nil
}

// send gives an answer whose signature has yet to be checked.
func (g *Gateway) send(ctx context.Context, method, path string, payload []byte) (wire.Answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, g.config.BaseURL+path, bytes.NewReader(payload))
	if err != nil {
		return wire.Answer{}, err
	}
	g.authorize(request, payload)
	answer, err := g.caller.Send(request)
	var refusal refusalError
	switch {
	case err != nil:
		return answer, err
	case answer.Status >= http.StatusInternalServerError:
		return answer, errors.New(describeAnswer(answer))
	case answer.Status == http.StatusUnauthorized && json.Unmarshal(answer.Body, &refusal) == nil && refusal.Code != "":
		// WeChat Pay may not sign its answer to a stranger. Only the message tells a wrong key from a wrong clock.
		return answer, fmt.Errorf("%w: %.40q: %.200q", channels.ErrCredentials, refusal.Code, refusal.Message)
	}
	return answer, nil
}

// isProbe reports whether an answer is one of the few that WeChat Pay signs wrongly on purpose. The retry never is.
func isProbe(answer wire.Answer) bool {
	return strings.HasPrefix(answer.Header.Get("Wechatpay-Signature"), probePrefix)
}

func describeAnswer(answer wire.Answer) string {
	text := "HTTP " + strconv.Itoa(answer.Status)
	var refusal refusalError
	if json.Unmarshal(answer.Body, &refusal) == nil && refusal.Code != "" {
		text += fmt.Sprintf(" %.40q", refusal.Code)
	}
	if id := answer.Header.Get("Request-Id"); id != "" {
		text += fmt.Sprintf(" (request %.80q)", id)
	}
	return text
}

func (g *Gateway) authorize(request *http.Request, payload []byte) {
	timestamp, nonce := g.stamp()
	signature := g.signer.Sign(wire.Lines(payload, request.Method, request.URL.RequestURI(), timestamp, nonce))
	request.Header.Set("Authorization", fmt.Sprintf(
		`WECHATPAY2-SHA256-RSA2048 mchid="%s",nonce_str="%s",timestamp="%s",serial_no="%s",signature="%s"`,
		g.config.MchID, nonce, timestamp, g.config.SerialNo, signature))
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "reconctl")
	if g.publicKeyID != "" {
		request.Header.Set("Wechatpay-Serial", g.publicKeyID)
	}
}

func (g *Gateway) stamp() (timestamp, nonce string) {
	return strconv.FormatInt(g.config.Now().Unix(), 10), rand.Text()
}

// verify checks the signature and the age of an answer or a notice.
func (g *Gateway) verify(ctx context.Context, header http.Header, body []byte) error {
	key, err := g.findKey(ctx, header.Get("Wechatpay-Serial"))
	if err != nil {
		return err
	}
	return g.verifyWith(key, header, body)
}

func (g *Gateway) verifyWith(key *rsa.PublicKey, header http.Header, body []byte) error {
	timestamp := header.Get("Wechatpay-Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || !wire.Verify(key, wire.Lines(body, timestamp, header.Get("Wechatpay-Nonce")), header.Get("Wechatpay-Signature")) {
		return channels.ErrBadSignature
	}
	if now := g.config.Now().Unix(); seconds < now-clockToleranceSeconds || seconds > now+clockToleranceSeconds {
		return fmt.Errorf("%w: signed at %s, over 5 minutes from this machine's clock",
			channels.ErrStaleNotice, time.Unix(seconds, 0).UTC().Format(time.RFC3339))
	}
	return nil
}
