package scenarios_test

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/wiring"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestNoSecretReachesALogAnErrorAMetricOrATicket(t *testing.T) {
	t.Parallel()
	// Each call to this server fails, with an error that would name its URL.
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	const signingKey = "c2VjcmV0LXNpZ25pbmcta2V5LWZvci10ZXN0cw=="
	w := st.New(t, func(c *config.Config) {
		c.Events = config.Events{URL: config.NewSecret(broken.URL + "/events?key=SECRET-IN-URL"), Secret: config.NewSecret("whsec_" + signingKey), KeepDays: 30, Concurrency: 1}
		c.Alerts = []config.Alert{{Kind: config.AlertDingTalk, URL: config.NewSecret(broken.URL + "/robot?access_token=SECRET-IN-URL"), Secret: config.NewSecret("SECRET-OF-ROBOT")}}
	})
	var seen bytes.Buffer
	w.Service = st.Must(wiring.New(wiring.Options{
		Settings: w.Settings, Pool: w.Pool, Gateways: st.Must(w.Sandbox.Gateways())(t), Now: w.Now,
		Logger: slog.New(slog.NewJSONHandler(&seen, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}))(t)
	w.Shop = w.Client(st.ShopToken)
	token := st.Must(staff.Add(t.Context(), w.Pool, staff.Person{Name: "clerk", Role: staff.View}, "admin", w.Now()))(t)
	look := func(token, path string) {
		body, err := w.Client(token).Open(t.Context(), http.MethodGet, path, "", nil)
		if fmt.Fprintln(&seen, err); err == nil {
			st.Must(io.Copy(&seen, body))(t)
		}
	}

	w.Restock(st.SKU, 10)
	faults := []sandbox.Fault{sandbox.FaultProbe, sandbox.FaultAnswerLost, sandbox.FaultError}
	var calls atomic.Int32
	for i, account := range st.Channels {
		id := fmt.Sprint("ORDER", i)
		capture := w.Sell(id, account)
		fmt.Fprintln(&seen, w.Notify(sandbox.Notice{Capture: capture, Probe: true}), w.Refund(id, "REFUND"+id, 1))
	}
	w.Place("UNPAID")
	w.Sandbox.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault { return faults[int(calls.Add(1))%len(faults)] })
	for _, account := range st.Channels {
		_, err := api.Post[api.Checkout](t.Context(), w.Shop, "/v1/orders/UNPAID/payments", api.NewPayment{Account: account})
		fmt.Fprintln(&seen, err)
	}
	for range 10 { // through a night whose bills never come
		w.Skip(3 * time.Hour)
		_, err := w.Jobs.Step(t.Context())
		fmt.Fprintln(&seen, err)
	}
	for _, path := range []string{"/metrics", "/v1/tickets?state=all", "/v1/runs", "/v1/orders/ORDER0", "/v1/orders/ORDER1"} {
		look(token, path)
	}
	look(st.ShopToken+"-mistyped", "/v1/events")

	text, keys := seen.String(), st.Keys(t)
	for _, expected := range []string{"notice refused", "channel call failed", "event not delivered", "EVENTS_UNDELIVERED", "unauthorized"} {
		st.Equal(t, "the test reached: "+expected, strings.Contains(text, expected), true)
	}
	for _, secret := range []string{
		st.ShopToken, token, signingKey, "SECRET-", keys.APIv3Key, "PRIVATE KEY", "sign=", "signature=", "token=",
		keys.WeChatMerchant.D.String()[:40], base64.StdEncoding.EncodeToString(x509.MarshalPKCS1PrivateKey(keys.AlipayApp))[300:340],
	} {
		if at := strings.Index(text, secret); at >= 0 {
			t.Errorf("a secret is shown: %s", text[max(0, at-200):at+len(secret)])
		}
	}
}
