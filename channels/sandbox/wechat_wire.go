package sandbox

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

const wechatScheme = "WECHATPAY2-SHA256-RSA2048"

func wechatError(status int, code, message string) reply {
	return reply{status, struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}{code, message}}
}

func wechatTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.In(beijing.Zone).Format(time.RFC3339)
}

// wechatEndpoint reads a verified request.
type wechatEndpoint func(a *account, r *http.Request, body []byte) task

func (s *Sandbox) serveWeChat(endpoint wechatEndpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		a, body := s.verifyWeChat(w, r)
		if a == nil {
			return
		}
		t := endpoint(a, r, body)
		t.call.Account = a.Name
		answer, probe := s.perform(r.Context(), t,
			wechatError(http.StatusInternalServerError, "SYSTEM_ERROR", "系统错误"),
			wechatError(http.StatusTooManyRequests, "FREQUENCY_LIMITED", "频率超限"))
		s.replyWeChat(w, a, answer, probe)
	}
}

func (s *Sandbox) replyWeChat(w http.ResponseWriter, a *account, answer reply, probe bool) {
	var body []byte
	if answer.body != nil {
		body, _ = json.Marshal(answer.body) // plain structs
	}
	s.signWeChat(a, w.Header(), body, probe)
	w.WriteHeader(answer.status)
	_, _ = w.Write(body)
}

// verifyWeChat gives the account that signed a request, or refuses it and gives nil.
func (s *Sandbox) verifyWeChat(w http.ResponseWriter, r *http.Request) (*account, []byte) {
	list, hasScheme := strings.CutPrefix(r.Header.Get("Authorization"), wechatScheme+" ")
	items := map[string]string{}
	for item := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
		items[name] = strings.Trim(value, `"`)
	}
	a := s.findAccount(func(a *account) bool { return a.Kind == WeChat && a.MerchantID == items["mchid"] })
	body, bodyErr := io.ReadAll(r.Body)
	seconds, _ := strconv.ParseInt(items["timestamp"], 10, 64) // zero is stale
	signed := wire.Lines(body, r.Method, r.URL.RequestURI(), items["timestamp"], items["nonce_str"])
	var problem string
	switch {
	case bodyErr != nil:
		problem = "the body is too large or cut short"
	case !hasScheme || a == nil || items["serial_no"] != merchantSerial:
		problem = "Authorization names no known mchid and serial_no"
	case s.config.Now().Sub(time.Unix(seconds, 0)).Abs() > 5*time.Minute:
		problem = "the timestamp is over 5 minutes off"
	case !wire.Verify(&s.config.Keys.WeChatMerchant.PublicKey, signed, items["signature"]):
		problem = "the signature is wrong"
	default:
		return a, body
	}
	// WeChat Pay does not sign its answer to a stranger.
	w.WriteHeader(http.StatusUnauthorized)
	_ = json.NewEncoder(w).Encode(wechatError(http.StatusUnauthorized, "SIGN_ERROR", problem).body) // it fails only if the caller has gone
	return nil, nil
}

func (s *Sandbox) signWeChat(a *account, header http.Header, body []byte, probe bool) {
	timestamp, nonce := strconv.FormatInt(s.config.Now().Unix(), 10), rand.Text()
	signer := a.identity.Load()
	signature := signer.Sign(wire.Lines(body, timestamp, nonce))
	if probe {
		signature = "WECHATPAY/SIGNTEST/" + signature
	}
	header.Set("Content-Type", "application/json")
	header.Set("Wechatpay-Serial", signer.id)
	header.Set("Wechatpay-Timestamp", timestamp)
	header.Set("Wechatpay-Nonce", nonce)
	header.Set("Wechatpay-Signature", signature)
	header.Set("Wechatpay-Signature-Type", wechatScheme)
}

type wechatEvent struct {
	ID           string `json:"id"`
	CreateTime   string `json:"create_time"`
	EventType    string `json:"event_type"`
	ResourceType string `json:"resource_type"`
	Summary      string `json:"summary"`
	Resource     struct {
		OriginalType string `json:"original_type"`
		wechatSealed
	} `json:"resource"`
}

type wechatSealed struct {
	Algorithm      string `json:"algorithm"`
	Ciphertext     []byte `json:"ciphertext"`
	AssociatedData string `json:"associated_data"`
	Nonce          string `json:"nonce"`
}

func (s *Sandbox) sealWeChat(subject string, plain []byte) (wechatSealed, error) {
	block, err := aes.NewCipher([]byte(s.config.Keys.APIv3Key))
	if err != nil {
		return wechatSealed{}, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return wechatSealed{}, err
	}
	nonce := rand.Text()[:gcm.NonceSize()]
	return wechatSealed{"AEAD_AES_256_GCM", gcm.Seal(nil, []byte(nonce), plain, []byte(subject)), subject, nonce}, nil
}

func (s *Sandbox) signWeChatNotice(a *account, notice Notice) (http.Header, []byte, error) {
	event := wechatEvent{
		ID: rand.Text(), CreateTime: wechatTime(notice.Capture.PaidAt), ResourceType: "encrypt-resource",
		EventType: "TRANSACTION.SUCCESS", Summary: "支付成功",
	}
	subject := "transaction"
	var content any = describeWeChatTrade(a, notice.Capture.OrderID,
		tradeView{state: channels.TradePaid, terms: notice.terms, payment: payment{Capture: notice.Capture}})
	if notice.Refund.RefundID != "" {
		// A notice and an answer name the same things differently.
		described := describeWeChatRefund(notice.Refund, notice.Capture.Amount)
		described.MchID, described.RefundStatus = a.MerchantID, described.Status
		event.EventType, event.Summary, event.CreateTime = "REFUND."+described.Status, "退款状态改变", described.CreateTime
		described.Status, described.CreateTime, described.Amount.Currency = "", "", ""
		subject, content = "refund", described
	}
	plain, err := json.Marshal(content)
	if err != nil {
		return nil, nil, err
	}
	event.Resource.OriginalType = subject
	if event.Resource.wechatSealed, err = s.sealWeChat(subject, plain); err != nil {
		return nil, nil, err
	}
	body, err := json.Marshal(event)
	header := http.Header{}
	s.signWeChat(a, header, body, notice.Probe)
	return header, body, err
}
