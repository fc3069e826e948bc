package alerts

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	weComTextBytes = 2048
	// DingTalk and Feishu limit the whole body, to 20,000 bytes and 20 KB. JSON turns a byte into six at worst ("&").
	robotTextBytes    = 3200
	webhookTextBytes  = 64 << 10
	webhookTitleBytes = 1 << 10
)

type format struct {
	// encode returns the body, and puts on the request any signature that travels outside it.
	encode          func(request *http.Request, secret string, message Message, now time.Time) ([]byte, error)
	answersWithCode bool
}

var formats = map[Kind]format{
	WeCom:    {encodeWeCom, true},
	DingTalk: {encodeDingTalk, true},
	Feishu:   {encodeFeishu, true},
	Webhook:  {encodeWebhook, false},
}

// textBody is a plain text message of WeCom and DingTalk alike. Unlike their Markdown, it renders nothing.
func textBody(text string) ([]byte, error) {
	var body struct {
		Type string `json:"msgtype"`
		Text struct {
			Content string `json:"content"`
		} `json:"text"`
	}
	body.Type, body.Text.Content = "text", text
	return json.Marshal(body)
}

func encodeWeCom(_ *http.Request, _ string, message Message, _ time.Time) ([]byte, error) {
	return textBody(chatText(message, weComTextBytes))
}

// DingTalk signs milliseconds and the secret, keyed by the secret, in the query.
func encodeDingTalk(request *http.Request, secret string, message Message, now time.Time) ([]byte, error) {
	if secret != "" {
		timestamp := strconv.FormatInt(now.UnixMilli(), 10)
		query := request.URL.Query()
		query.Set("timestamp", timestamp)
		query.Set("sign", sign(secret, timestamp+"\n"+secret))
		request.URL.RawQuery = query.Encode()
	}
	return textBody(chatText(message, robotTextBytes))
}

// Feishu signs nothing at all, keyed by seconds and the secret, in the body.
func encodeFeishu(_ *http.Request, secret string, message Message, now time.Time) ([]byte, error) {
	var body struct {
		Timestamp string `json:"timestamp,omitempty"`
		Sign      string `json:"sign,omitempty"`
		Type      string `json:"msg_type"`
		Content   struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	body.Type, body.Content.Text = "text", chatText(message, robotTextBytes)
	if secret != "" {
		body.Timestamp = strconv.FormatInt(now.Unix(), 10)
		body.Sign = sign(body.Timestamp+"\n"+secret, "")
	}
	return json.Marshal(body)
}

// A plain webhook is read by a program, so its text is not disarmed. It is signed as Standard Webhooks.
func encodeWebhook(request *http.Request, secret string, message Message, now time.Time) ([]byte, error) {
	id := cmp.Or(message.ID, rand.Text())
	body, err := json.Marshal(struct {
		ID        string    `json:"id"`
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Severity  Severity  `json:"severity"`
		Title     string    `json:"title"`
		Text      string    `json:"text"`
		URL       string    `json:"url,omitempty"`
	}{id, "alert", now.UTC(), message.Severity, cut(message.Title, webhookTitleBytes), cut(message.Text, webhookTextBytes), message.Link})
	if err != nil || secret == "" {
		return body, err
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New(`its secret is not "whsec_" and Base64`)
	}
	signature, err := signer.Sign(id, now, body)
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return body, err
}

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
