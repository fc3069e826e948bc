package sandboxserver

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/gateways"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a sandbox until the test ends, and returns once it answers.
func start(t *testing.T, options Options) Client {
	t.Helper()
	stopped := make(chan error, 1)
	go func() { stopped <- Run(t.Context(), options, io.Discard) }()
	client := Client{options.Dir}
	for {
		if _, err := client.Books(t.Context()); err == nil {
			t.Cleanup(func() { check(t, <-stopped) })
			return client
		}
		select {
		case err := <-stopped:
			t.Fatal(err)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func TestTheWrittenConfigurationTakesPaymentsAndFaults(t *testing.T) {
	var clients map[string]channels.Gateway
	notices := make(chan channels.Notice, 16)
	merchant := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		gateway := clients[strings.TrimPrefix(r.URL.Path, "/hooks/")]
		body, _ := io.ReadAll(r.Body)
		notice, _ := gateway.ReadNotice(r.Header, body)
		notices <- notice
		gateway.AnswerNotice(w, channels.AnswerAccepted)
	}))
	defer merchant.Close()
	dir, ctx := filepath.Join(t.TempDir(), "keys"), t.Context()
	client := start(t, Options{Dir: dir, Listen: "127.0.0.1:0", Merchant: merchant.Listener.Addr().String()})
	settings, err := config.Load(filepath.Join(dir, config.DefaultFile))
	check(t, err)
	check(t, settings.CheckService())
	clients, err = gateways.Open(settings, time.Now)
	check(t, err)
	merchant.Start()

	faults, err := ParseFaults([]string{"notice-repeated", "refund-hangs=100%", "error=0%"}, 0)
	check(t, err)
	check(t, client.SetFaults(ctx, faults))
	for _, account := range []string{"wechat", "alipay"} {
		gateway, orderID := clients[account], "ORDER_"+account
		_, err := gateway.StartPayment(ctx, channels.PaymentRequest{OrderID: orderID, Amount: 5_00, Currency: "CNY"})
		check(t, err)
		capture, err := client.Pay(ctx, Payment{OrderID: orderID})
		check(t, err)
		refund, err := gateway.Refund(ctx, channels.RefundRequest{RefundID: "R_" + account, OrderID: orderID, Amount: 1_00, PaymentAmount: 5_00, Currency: "CNY"})
		if capture.Account != account || refund.State != channels.RefundProcessing {
			t.Fatalf("%+v, %+v, %v", capture, refund, err)
		}
		check(t, client.FinishRefund(ctx, RefundEnding{RefundID: "R_" + account, Succeeded: true}))
		heard := map[string]int{}
		for range 4 {
			notice := <-notices
			heard[notice.Payment.TransactionID+notice.Refund.RefundID]++
		}
		if heard[capture.TransactionID] != 2 || heard["R_"+account] != 2 {
			t.Fatalf("%s sent %v", account, heard)
		}
	}
}

func TestARestartKeepsTheKeysAndAnEditedConfiguration(t *testing.T) {
	options := Options{Dir: t.TempDir(), URL: "http://sandbox.invalid", Merchant: "shop.invalid:8080"}
	keys, err := sandbox.NewKeys(1024)
	check(t, err)
	check(t, SaveKeys(options.Dir, keys))
	restart := func() string {
		var printed strings.Builder
		s, err := newServer(options, &printed)
		check(t, err)
		if !s.box.AlipayConfig("alipay").PrivateKey.Equal(keys.AlipayApp) {
			t.Fatal("the keys changed")
		}
		return printed.String()
	}
	edited := "log_level = \"debug\"\n" + restart()
	check(t, os.WriteFile(filepath.Join(options.Dir, config.DefaultFile), []byte(edited), 0o600))
	if !strings.Contains(restart(), "log_level") {
		t.Error("the edit was lost")
	}
	options.URL = "http://moved.invalid"
	if printed := restart(); strings.Contains(printed, "sandbox.invalid") {
		t.Errorf("the old address was kept:\n%s", printed)
	}
}

func TestFaultsOfNoticesAndCalls(t *testing.T) {
	parse := func(texts ...string) Faults {
		faults, err := ParseFaults(texts, time.Hour)
		check(t, err)
		return faults
	}
	if plan := parse("notice-lost").forNotice(); len(plan) != 0 {
		t.Errorf("a lost notice is sent as %v", plan)
	}
	if plan := parse("notice-late", "notice-probe").forNotice(); len(plan) != 1 || plan[0] != (sandbox.Sending{After: time.Hour, Probe: true}) {
		t.Errorf("a late probe is sent as %v", plan)
	}
	abandoned, abandon := context.WithCancel(t.Context())
	abandon()
	faults := parse("slow", "low-balance")
	if faults.forCall(abandoned, sandbox.Call{Operation: sandbox.OpRefund}) != sandbox.FaultLowBalance ||
		faults.forCall(abandoned, sandbox.Call{Operation: sandbox.OpQuery}) != sandbox.FaultNone {
		t.Error("a low balance must strike refunds alone")
	}
	for _, text := range []string{"fire", "error=0.3", "error=101%", "error=NaN%", "error="} {
		if _, err := ParseFaults([]string{text}, 0); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
