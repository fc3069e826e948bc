package wechat

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconctl/reconctl/channels"
)

// anyText takes a genuine notice even if a name in it was cut in the middle of a character. Notices use the
// second version of encoding/json, which is over twice as fast.
var anyText = jsontext.AllowInvalidUTF8(true)

type noticeEnvelope struct {
	EventType string         `json:"event_type"`
	Resource  sealedResource `json:"resource"`
}

type sealedResource struct {
	Algorithm      string `json:"algorithm"`
	Ciphertext     []byte `json:"ciphertext"`
	Nonce          string `json:"nonce"`
	AssociatedData string `json:"associated_data"`
}

// ReadNotice verifies, decrypts and reads a callback.
func (g *Gateway) ReadNotice(header http.Header, body []byte) (channels.Notice, error) {
	if len(body) > channels.MaxNoticeBytes {
		return channels.Notice{}, fmt.Errorf("%w: larger than %d bytes", channels.ErrMalformedNotice, channels.MaxNoticeBytes)
	}
	if err := g.verify(context.Background(), header, body); err != nil {
		return channels.Notice{}, err
	}
	return g.readVerifiedNotice(body)
}

func (g *Gateway) readVerifiedNotice(body []byte) (channels.Notice, error) {
	var envelope noticeEnvelope
	if err := json.Unmarshal(body, &envelope, anyText); err != nil {
		return channels.Notice{}, malformedNotice(err)
	}
	var read func([]byte) (channels.Notice, error)
	switch envelope.EventType {
	case "TRANSACTION.SUCCESS":
		read = g.readPaymentNotice
	case "REFUND.SUCCESS", "REFUND.ABNORMAL", "REFUND.CLOSED":
		read = g.readRefundNotice
	case "":
		return channels.Notice{}, fmt.Errorf("%w: no event_type", channels.ErrMalformedNotice)
	default:
		return channels.Notice{Kind: channels.NoticeIgnored}, nil
	}
	content, err := g.unseal(envelope.Resource)
	if err != nil {
		return channels.Notice{}, err
	}
	return read(content)
}

func (g *Gateway) unseal(resource sealedResource) ([]byte, error) {
	// Open panics on a nonce of another length.
	if resource.Algorithm != "AEAD_AES_256_GCM" || len(resource.Nonce) != g.resourceKey.NonceSize() {
		return nil, fmt.Errorf("%w: the resource is not AES-256-GCM with a 12-byte nonce", channels.ErrMalformedNotice)
	}
	content, err := g.resourceKey.Open(resource.Ciphertext[:0], []byte(resource.Nonce), resource.Ciphertext, []byte(resource.AssociatedData))
	if err != nil {
		return nil, fmt.Errorf("%w, or the APIv3 key is wrong: it does not decrypt", channels.ErrOtherMerchant)
	}
	return content, nil
}

// readPaymentNotice leaves the appid unchecked: money taken through any of the merchant's apps is the merchant's.
func (g *Gateway) readPaymentNotice(content []byte) (channels.Notice, error) {
	var paid transaction
	if err := json.Unmarshal(content, &paid, anyText); err != nil {
		return channels.Notice{}, malformedNotice(err)
	}
	if paid.MchID != g.config.MchID {
		return channels.Notice{}, otherMerchant(paid.MchID)
	}
	trade, err := paid.trade()
	if err != nil {
		return channels.Notice{}, malformedNotice(err)
	}
	if trade.State != channels.TradePaid {
		return channels.Notice{Kind: channels.NoticeIgnored}, nil
	}
	return channels.Notice{Kind: channels.NoticePayment, Payment: trade.Payment}, nil
}

func (g *Gateway) readRefundNotice(content []byte) (channels.Notice, error) {
	var report refundReport
	if err := json.Unmarshal(content, &report, anyText); err != nil {
		return channels.Notice{}, malformedNotice(err)
	}
	if report.MchID != g.config.MchID {
		return channels.Notice{}, otherMerchant(report.MchID)
	}
	result, err := report.result(g.config.Now())
	if err != nil {
		return channels.Notice{}, malformedNotice(err)
	}
	return channels.Notice{Kind: channels.NoticeRefund, Refund: result}, nil
}

func malformedNotice(cause error) error {
	return fmt.Errorf("%w: %w", channels.ErrMalformedNotice, cause)
}

func otherMerchant(mchID string) error {
	return fmt.Errorf("%w: mchid %.40q", channels.ErrOtherMerchant, mchID)
}

// AnswerNotice replies 204, 400 or 503. WeChat Pay goes by the status alone.
func (g *Gateway) AnswerNotice(w http.ResponseWriter, answer channels.Answer) {
	if answer == channels.AnswerAccepted {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	status, body := http.StatusServiceUnavailable, `{"code":"FAIL","message":"try again"}`
	if answer == channels.AnswerRefused {
		status, body = http.StatusBadRequest, `{"code":"FAIL","message":"refused"}`
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
