// Package alerts sends a short message to a WeCom, DingTalk or Feishu group robot, or to a plain webhook.
package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	timeout        = 15 * time.Second // the least that Standard Webhooks advises
	maxAnswerBytes = 64 << 10
)

// Severity says how soon a person should look.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	High    Severity = "high"
)

// Kind names the service that takes an alert.
type Kind string

// The kinds of target.
const (
	WeCom    Kind = "wecom"
	DingTalk Kind = "dingtalk"
	Feishu   Kind = "feishu"
	Webhook  Kind = "webhook"
)

// Target is one place to which alerts go. A robot's URL holds its token, so neither it nor the secret is ever logged.
type Target struct {
	Kind        Kind
	URL, Secret string
}

// Message is one alert. Title and Text may hold users' text.
type Message struct {
	ID       string // the same on each retry, so that a webhook's receiver can drop repeats; random if empty
	Severity Severity
	Title    string
	Text     string // the end is cut if the target takes less, so put what matters first
	Page     string // of the console, such as /tickets; the overview if empty
	Link     string // to that page, which whoever sends the message fills in
}

// A redirect would turn the POST into a GET, whose success would pass for a delivery.
var client = &http.Client{
	Timeout:       timeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Send makes one attempt at one target; the caller retries. No error holds the URL's path or query, or the secret.
func Send(ctx context.Context, target Target, message Message, now time.Time) error {
	if err := send(ctx, target, message, now); err != nil {
		return fmt.Errorf("%s alert: %w", target.Kind, err)
	}
	return nil
}

func send(ctx context.Context, target Target, message Message, now time.Time) error {
	format, ok := formats[target.Kind]
	if !ok {
		return errors.New("there is no such kind")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.URL, nil)
	if err != nil {
		return errors.New("its url is not a URL")
	}
	body, err := format.encode(request, target.Secret, message, now)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))

	response, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	if !format.answersWithCode {
		return nil
	}
	return checkAnswer(response.Body, request.URL)
}

// checkAnswer reads a robot's verdict, which comes inside a 200. An answer with no code is a proxy's page, not a success.
func checkAnswer(body io.Reader, sent *url.URL) error {
	var answer struct {
		ErrCode *int64 `json:"errcode"` // WeCom, DingTalk
		ErrMsg  string `json:"errmsg"`
		Code    *int64 `json:"code"` // Feishu
		Msg     string `json:"msg"`
	}
	err := json.NewDecoder(io.LimitReader(body, maxAnswerBytes)).Decode(&answer)
	code, reason := answer.ErrCode, answer.ErrMsg
	if code == nil {
		code, reason = answer.Code, answer.Msg
	}
	if err != nil || code == nil {
		return errors.New("the answer is not a robot's: check the url")
	}
	if *code != 0 {
		const longestReason = 300
		return fmt.Errorf("refused with code %d: %q", *code, cut(hideTokens(reason, sent), longestReason))
	}
	return nil
}

// hideTokens removes whatever a refusal repeats of the URL.
func hideTokens(text string, sent *url.URL) string {
	const shortestToken = 8
	parts := strings.FieldsFunc(sent.Path+"&"+sent.RawQuery, func(r rune) bool { return strings.ContainsRune("/&=", r) })
	for _, values := range sent.Query() {
		parts = append(parts, values...)
	}
	for _, part := range parts {
		if len(part) >= shortestToken && !sent.Query().Has(part) {
			text = strings.ReplaceAll(text, part, "[hidden]")
		}
	}
	return text
}
