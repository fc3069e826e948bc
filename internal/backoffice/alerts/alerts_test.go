package alerts_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
)

const (
	tokenPath = "/hook/path-token-123?access_token=query-token-456"
	accepted  = `{"errcode": 0, "code": 0}`
)

var (
	now    = time.Unix(1773453600, 0)
	brake  = alerts.Message{ID: "run-7", Severity: alerts.High, Title: "Brake set", Text: "wechat: 3 笔金额不符"}
	robots = []alerts.Kind{alerts.WeCom, alerts.DingTalk, alerts.Feishu}
)

type received struct {
	*http.Request
	body string
}

func deliver(t *testing.T, kind alerts.Kind, secret string, message alerts.Message, status int, answer string) (received, error) {
	t.Helper()
	var got received
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = received{r, string(body)}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	target := alerts.Target{Kind: kind, URL: server.URL + tokenPath, Secret: secret}
	err := alerts.Send(t.Context(), target, message, now)
	server.Close()
	return got, err
}

func mustDeliver(t *testing.T, kind alerts.Kind, secret string, message alerts.Message) received {
	t.Helper()
	got, err := deliver(t, kind, secret, message, http.StatusOK, accepted)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func (r received) text(t *testing.T) string {
	t.Helper()
	var body struct {
		Text    struct{ Content string }
		Content struct{ Text string }
	}
	if err := json.Unmarshal([]byte(r.body), &body); err != nil {
		t.Fatal(err)
	}
	return body.Text.Content + body.Content.Text
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// The signatures were made with `openssl dgst -sha256 -hmac`.
func TestEachKindOnTheWire(t *testing.T) {
	const text = `"[reconctl] HIGH: Brake set\nwechat: 3 笔金额不符"`
	got := mustDeliver(t, alerts.WeCom, "", brake)
	want(t, got.Method+" "+got.RequestURI+" "+got.body, "POST "+tokenPath+` {"msgtype":"text","text":{"content":`+text+`}}`)

	got = mustDeliver(t, alerts.DingTalk, "SECexample", brake)
	want(t, got.body, `{"msgtype":"text","text":{"content":`+text+`}}`)
	want(t, got.URL.Query().Get("access_token"), "query-token-456")
	want(t, got.URL.Query().Get("timestamp"), "1773453600000")
	want(t, got.URL.Query().Get("sign"), "Ppo6/TmDETZJpIp9O4LeZoFriaK/gfXEQtg2lB9mUJE=")

	got = mustDeliver(t, alerts.Feishu, "SECexample", brake)
	want(t, got.body, `{"timestamp":"1773453600","sign":"4vQoV8gOonp6Cy3lj25PrCBhExset5HteZsie8nGoV8=","msg_type":"text","content":{"text":`+text+`}}`)
	want(t, mustDeliver(t, alerts.Feishu, "", brake).body, `{"msg_type":"text","content":{"text":`+text+`}}`)

	got = mustDeliver(t, alerts.Webhook, "whsec_c2VjcmV0", brake)
	want(t, got.body, `{"id":"run-7","type":"alert","timestamp":"2026-03-14T02:00:00Z","severity":"high","title":"Brake set","text":"wechat: 3 笔金额不符"}`)
	verifier, _ := standardwebhooks.NewWebhookRaw([]byte("secret"))
	if err := verifier.VerifyIgnoringTimestamp([]byte(got.body), got.Header); err != nil {
		t.Error(err)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	message := alerts.Message{Severity: alerts.Info, Title: "a\nb", Text: "@all <@all> <at user_id=\"all\"></at> [pay]\u200b(http://x) \u202e\x1b\xff"}
	for _, kind := range robots {
		want(t, mustDeliver(t, kind, "", message).text(t), "[reconctl] INFO: a b\n＠all ＜＠all＞ ＜at user_id=\"all\"＞＜/at＞ [pay]（http://x) \ufffd")
	}
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	for _, kind := range robots {
		for _, filler := range []string{"账", "x账", "😀", "&", "@"} {
			got := mustDeliver(t, kind, "", alerts.Message{Text: strings.Repeat(filler, 30_000)})
			text := got.text(t)
			if len(got.body) > 19_900 || kind == alerts.WeCom && len(text) > 2048 || len(text) < 2040 {
				t.Errorf("%s, %s: %d bytes of text in a body of %d", kind, filler, len(text), len(got.body))
			}
			if !strings.HasSuffix(text, "…") || strings.Contains(text, "\ufffd") {
				t.Errorf("%s, %s: ends in %q", kind, filler, text[len(text)-12:])
			}
		}
	}
}

func TestFailuresAreErrorsWithoutSecrets(t *testing.T) {
	for _, test := range []struct {
		kind         alerts.Kind
		status       int
		answer, want string
	}{
		{alerts.WeCom, 200, `{"errcode":93000,"errmsg":"invalid key query-token-456"}`, `wecom alert: refused with code 93000: "invalid key [hidden]"`},
		{alerts.DingTalk, 200, `{"errcode":310000,"errmsg":"sign not match"}`, `dingtalk alert: refused with code 310000: "sign not match"`},
		{alerts.Feishu, 200, `{"code":19001,"msg":"no hook path-token-123"}`, `feishu alert: refused with code 19001: "no hook [hidden]"`},
		{alerts.Feishu, 200, `{}`, "feishu alert: the answer is not a robot's: check the url"},
		{alerts.WeCom, 200, `<html>Sign in</html>`, "wecom alert: the answer is not a robot's: check the url"},
		{alerts.Webhook, 500, tokenPath, "webhook alert: HTTP status 500"},
		{alerts.Webhook, 302, "", "webhook alert: HTTP status 302"},
	} {
		if _, err := deliver(t, test.kind, "", brake, test.status, test.answer); err == nil {
			t.Errorf("no error; want %s", test.want)
		} else {
			want(t, err.Error(), test.want)
		}
	}

	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	for _, url := range []string{hangsUp.URL + tokenPath, "http://bad host" + tokenPath} {
		err := alerts.Send(t.Context(), alerts.Target{Kind: alerts.WeCom, URL: url}, brake, now)
		if err == nil || strings.Contains(err.Error(), "token") {
			t.Errorf("got %v", err)
		}
	}
}
