package alipay

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

// scripted gives each method a fixed, signed answer.
type scripted struct {
	alipay  wire.Signer
	answers map[string]string
}

func (s scripted) RoundTrip(r *http.Request) (*http.Response, error) {
	method := r.PostFormValue("method")
	answer := s.answers[method]
	body := fmt.Sprintf(`{"%s_response":%s,"sign":"%s"}`, strings.ReplaceAll(method, ".", "_"), answer, s.alipay.Sign([]byte(answer)))
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestARefusedRefundIsJudgedByItsCodeAndAQuery(t *testing.T) {
	const (
		notShown = `{"code":"10000"}`
		paidOut  = `{"code":"10000","refund_status":"REFUND_SUCCESS","refund_amount":5}`
	)
	f := newFixture(t)
	for _, test := range []struct {
		subCode, query string
		want           channels.RefundState // none stands for an unknown outcome
	}{
		{"ACQ.SYSTEM_ERROR", notShown, ""},
		{"ACQ.NEVER_HEARD_OF", notShown, ""},
		{"ACQ.TRADE_HAS_FINISHED", notShown, channels.RefundRefused},
		{"ACQ.TRADE_HAS_FINISHED", paidOut, channels.RefundSucceeded},
		{"ACQ.TRADE_HAS_CLOSE", paidOut, channels.RefundSucceeded},
		{"ACQ.TRADE_NOT_EXIST", `{"code":"40004","sub_code":"TRADE_NOT_EXIST"}`, channels.RefundRefused},
		{"ACQ.REASON_TRADE_BEEN_FREEZEN", notShown, channels.RefundAttention},
	} {
		f.caller = wire.NewCaller(scripted{f.alipay, map[string]string{
			"alipay.trade.refund":               `{"code":"40004","sub_code":"` + test.subCode + `"}`,
			"alipay.trade.fastpay.refund.query": test.query,
		}}, 0, false)
		result, err := f.Refund(t.Context(), channels.RefundRequest{RefundID: "REFUND_1", OrderID: "ORDER_1", Amount: 5_00, Currency: "CNY"})
		if result.State != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%s, then %s: %+v, %v", test.subCode, test.query, result, err)
		}
	}
}

// numbered shows a refund under one number alone.
type numbered struct {
	alipay wire.Signer
	number string
}

func (n numbered) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := `{"code":"10000"}`
	if strings.Contains(r.PostFormValue("biz_content"), `"out_request_no":"`+n.number+`"`) {
		answer = `{"code":"10000","refund_status":"REFUND_SUCCESS","refund_amount":5,"out_request_no":"` + n.number + `"}`
	}
	return scripted{n.alipay, map[string]string{"alipay.trade.fastpay.refund.query": answer}}.RoundTrip(r)
}

func TestARefundBilledUnderItsTradesNumberIsFoundUnderItsOrders(t *testing.T) {
	f := newFixture(t)
	f.caller = wire.NewCaller(numbered{f.alipay, "ORDER_1"}, 0, false)
	result, err := f.QueryRefund(t.Context(), channels.RefundRequest{RefundID: "2024001", TransactionID: "2024001", OrderID: "ORDER_1"})
	if err != nil || result.State != channels.RefundSucceeded || result.RefundID != "2024001" || result.Amount != 5_00 {
		t.Errorf("%+v, %v", result, err)
	}
}
