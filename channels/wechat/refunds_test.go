package wechat

import (
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
)

func TestOnlyTheMerchantsOwnAccountsDivertARefund(t *testing.T) {
	for receiver, want := range map[string]channels.RefundState{
		"商户基本账户":         channels.RefundDiverted,
		"商户结算银行账户":       channels.RefundDiverted,
		"商户基本账户商户结算银行账户": channels.RefundDiverted,
		"企业支付商户":         channels.RefundSucceeded,
		"用户经营账户":         channels.RefundSucceeded,
		"招商银行信用卡0403":    channels.RefundSucceeded,
	} {
		result, err := refundReport{OutRefundNo: "REFUND1", Status: "SUCCESS", ReceivedBy: receiver}.result(time.Time{})
		if err != nil || result.State != want {
			t.Errorf("%s: got %s, %v; want %s", receiver, result.State, err, want)
		}
	}
}
