package alipay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/money"
)

type refundContent struct {
	OutTradeNo   string   `json:"out_trade_no,omitempty"`
	TradeNo      string   `json:"trade_no,omitempty"`
	OutRequestNo string   `json:"out_request_no"`
	RefundAmount string   `json:"refund_amount,omitempty"`
	RefundReason string   `json:"refund_reason,omitempty"`
	QueryOptions []string `json:"query_options,omitempty"`
}

type refundAnswer struct {
	OutTradeNo   string      `json:"out_trade_no"`
	TradeNo      string      `json:"trade_no"`
	OutRequestNo string      `json:"out_request_no"`
	FundChange   string      `json:"fund_change"`   // from a refund
	RefundStatus string      `json:"refund_status"` // from a query
	RefundAmount json.Number `json:"refund_amount"` // from a query; refund_fee is the trade's running total
	GmtRefundPay string      `json:"gmt_refund_pay"`
}

// refusedRefundStates says what each known refusal means once a query has shown that the refund was not made.
// Any other leaves the outcome unknown.
var refusedRefundStates = map[string]channels.RefundState{
	"TRADE_HAS_FINISHED":          channels.RefundRefused,
	"TRADE_HAS_CLOSE":             channels.RefundRefused,
	"REFUND_AMT_NOT_EQUAL_TOTAL":  channels.RefundRefused,
	"REASON_TRADE_REFUND_FEE_ERR": channels.RefundRefused,
	"REFUND_FEE_ERROR":            channels.RefundRefused,
	"TRADE_NOT_EXIST":             channels.RefundRefused,
	"INVALID_PARAMETER":           channels.RefundRefused,
	"TRADE_NOT_ALLOW_REFUND":      channels.RefundRefused,
	"NOT_ALLOW_PARTIAL_REFUND":    channels.RefundRefused,
	"SELLER_BALANCE_NOT_ENOUGH":   channels.RefundAttention,
	"DISCORDANT_REPEAT_REQUEST":   channels.RefundAttention,
	"TRADE_STATUS_ERROR":          channels.RefundAttention,
	"REASON_TRADE_STATUS_INVALID": channels.RefundAttention,
	"REASON_TRADE_BEEN_FREEZEN":   channels.RefundAttention,
	"BUYER_ERROR":                 channels.RefundAttention,
	"BUYER_NOT_EXIST":             channels.RefundAttention,
	"BUYER_ENABLE_STATUS_FORBID":  channels.RefundAttention,
}

// RefundPace gives Alipay's limit on refunds.
func (g *Gateway) RefundPace() channels.RefundPace { return channels.RefundPace{Gap: 3 * time.Second} }

// Refund asks for a refund. Alipay mostly makes it at once.
func (g *Gateway) Refund(ctx context.Context, request channels.RefundRequest) (channels.RefundResult, error) {
	if err := wire.CheckRefund(request); err != nil {
		return channels.RefundResult{}, err
	}
	var answer refundAnswer
	err := g.call(ctx, "alipay.trade.refund", refundContent{
		OutTradeNo: request.OrderID, TradeNo: request.TransactionID, OutRequestNo: request.RefundID,
		RefundAmount: money.Format(request.Amount, wire.CNY), RefundReason: wire.Clip(request.Reason, 256, unsafeInText),
	}, nil, &answer)
	unproven := wire.Outcome(request, channels.RefundProcessing, "")
	unproven.Accepted = true
	if err != nil {
		code := refusalCode(err)
		if unproven = wire.Outcome(request, refusedRefundStates[code], code); unproven.State == "" {
			return channels.RefundResult{}, fmt.Errorf("Alipay: refund: %w", err)
		}
		if refusal, ok := errors.AsType[*refusalError](err); ok {
			unproven.Message = refusal.message()
		}
	} else if answer.FundChange == "Y" {
		return g.succeededRefund(request, answer)
	}
	// Neither fund_change=N nor a refusal shows whether an earlier sending paid out.
	if result, err := g.QueryRefund(ctx, request); err != nil || result.State != channels.RefundUnknown {
		return result, err
	}
	return unproven, nil
}

// QueryRefund gives RefundUnknown for any refund but a finished one, because Alipay does not tell them apart.
func (g *Gateway) QueryRefund(ctx context.Context, request channels.RefundRequest) (channels.RefundResult, error) {
	result, err := g.queryRefund(ctx, request)
	// A refund that was made with no number is billed under the trade's, and found under the order's.
	if err == nil && result.State == channels.RefundUnknown && request.RefundID == request.TransactionID && request.OrderID != "" {
		request.RefundID = request.OrderID
		result, err = g.queryRefund(ctx, request)
		result.RefundID = request.TransactionID
	}
	return result, err
}

func (g *Gateway) queryRefund(ctx context.Context, request channels.RefundRequest) (channels.RefundResult, error) {
	var answer refundAnswer
	err := g.call(ctx, "alipay.trade.fastpay.refund.query", refundContent{
		OutTradeNo: request.OrderID, TradeNo: request.TransactionID, OutRequestNo: request.RefundID,
		QueryOptions: []string{"gmt_refund_pay"},
	}, nil, &answer)
	if err != nil && refusalCode(err) != "TRADE_NOT_EXIST" {
		return channels.RefundResult{}, fmt.Errorf("Alipay: query a refund: %w", err)
	}
	if answer.RefundStatus != "REFUND_SUCCESS" {
		return wire.Outcome(request, channels.RefundUnknown, ""), nil
	}
	return g.succeededRefund(request, answer)
}

func (g *Gateway) succeededRefund(request channels.RefundRequest, answer refundAnswer) (channels.RefundResult, error) {
	result := channels.RefundResult{
		State: channels.RefundSucceeded, Accepted: true, RefundID: cmp.Or(answer.OutRequestNo, request.RefundID), Amount: request.Amount,
		OrderID: cmp.Or(answer.OutTradeNo, request.OrderID), TransactionID: cmp.Or(answer.TradeNo, request.TransactionID),
	}
	var err error
	if result.RefundedAt, err = g.timeOrNow(answer.GmtRefundPay); err != nil {
		return channels.RefundResult{}, fmt.Errorf("Alipay: a refund's time: %w", err)
	}
	if answer.RefundAmount != "" {
		if result.Amount, err = money.Parse(answer.RefundAmount.String(), 2); err != nil {
			return channels.RefundResult{}, fmt.Errorf("Alipay: the refund_amount %.40q %w", answer.RefundAmount, err)
		}
	}
	return wire.Confirm(result, request), nil
}
