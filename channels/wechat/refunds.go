package wechat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

const refundsPath = "/v3/refund/domestic/refunds"

type refundRequest struct {
	TransactionID string `json:"transaction_id,omitempty"`
	OutTradeNo    string `json:"out_trade_no,omitempty"`
	OutRefundNo   string `json:"out_refund_no"`
	Reason        string `json:"reason,omitempty"`
	NotifyURL     string `json:"notify_url"` // without it the notice comes in the old XML format, or not at all
	Amount        struct {
		Refund   int64  `json:"refund"`
		Total    int64  `json:"total"`
		Currency string `json:"currency"`
	} `json:"amount"`
}

// refundReport is both a call's answer and the content of a refund notice.
type refundReport struct {
	MchID         string `json:"mchid"` // in notices only
	OutTradeNo    string `json:"out_trade_no"`
	TransactionID string `json:"transaction_id"`
	OutRefundNo   string `json:"out_refund_no"`
	Status        string `json:"status"`        // in answers
	RefundStatus  string `json:"refund_status"` // in notices
	SuccessTime   string `json:"success_time"`
	ReceivedBy    string `json:"user_received_account"`
	Amount        struct {
		Refund int64 `json:"refund"`
	} `json:"amount"`
}

func (r refundReport) result(now time.Time) (channels.RefundResult, error) {
	if r.OutRefundNo == "" {
		return channels.RefundResult{}, errors.New("a refund lacks its out_refund_no")
	}
	result := channels.RefundResult{
		RefundID: r.OutRefundNo, OrderID: r.OutTradeNo, TransactionID: r.TransactionID, Amount: r.Amount.Refund, Accepted: true,
	}
	switch status := cmp.Or(r.Status, r.RefundStatus); status {
	case "SUCCESS":
		if r.wentToMerchant() {
			result.State, result.Reason = channels.RefundDiverted, r.ReceivedBy
			break
		}
		result.State, result.RefundedAt = channels.RefundSucceeded, now
		if at, err := time.Parse(time.RFC3339, r.SuccessTime); err == nil {
			result.RefundedAt = at
		}
	case "PROCESSING":
		result.State = channels.RefundProcessing
	case "CLOSED":
		result.State, result.Reason = channels.RefundRefused, status
	case "ABNORMAL":
		result.State, result.Reason = channels.RefundAttention, status
	default:
		return channels.RefundResult{}, fmt.Errorf("unknown refund status %.40q", status)
	}
	return result, nil
}

// wentToMerchant is how a refund that was abnormal can end. 商户 alone proves nothing: 企业支付商户 is a buyer.
func (r refundReport) wentToMerchant() bool {
	return strings.Contains(r.ReceivedBy, "商户基本账户") || strings.Contains(r.ReceivedBy, "商户结算银行账户")
}

// RefundPace gives WeChat Pay's limits on refunds.
func (g *Gateway) RefundPace() channels.RefundPace {
	return channels.RefundPace{Gap: time.Minute, FailuresPerSecond: 6, Merchant: "wechat/" + g.config.MchID}
}

// Refund asks for a refund. WeChat Pay mostly answers RefundProcessing and sends a notice later.
func (g *Gateway) Refund(ctx context.Context, request channels.RefundRequest) (channels.RefundResult, error) {
	if err := wire.CheckRefund(request); err != nil {
		return channels.RefundResult{}, err
	}
	if request.PaymentAmount < 1 {
		return channels.RefundResult{}, wire.Invalid("a refund at WeChat Pay needs the payment's amount")
	}
	body := refundRequest{
		TransactionID: request.TransactionID, OutRefundNo: request.RefundID,
		Reason: wire.Clip(request.Reason, 80, ""), NotifyURL: g.config.NotifyURL,
	}
	if request.TransactionID == "" {
		body.OutTradeNo = request.OrderID
	}
	body.Amount.Refund, body.Amount.Total, body.Amount.Currency = request.Amount, request.PaymentAmount, request.Currency
	result, err := g.refundCall(ctx, refundsPath, body, request)
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		return g.settleRefusal(ctx, request, refusal)
	}
	if err != nil {
		return channels.RefundResult{}, fmt.Errorf("WeChat Pay: refund: %w", err)
	}
	return result, nil
}

// settleRefusal queries first, because an earlier sending of the same refund may have been accepted.
func (g *Gateway) settleRefusal(ctx context.Context, request channels.RefundRequest, refusal *refusalError) (channels.RefundResult, error) {
	result, err := g.QueryRefund(ctx, request)
	if err != nil || result.State != channels.RefundUnknown {
		return result, err
	}
	result.State, result.Reason, result.Message = channels.RefundAttention, refusal.Code, refusal.Message // NOT_ENOUGH, NO_AUTH and the like can be put right
	switch refusal.Code {
	case "INVALID_REQUEST", "PARAM_ERROR", "RESOURCE_NOT_EXISTS", "USER_ACCOUNT_ABNORMAL", "TRADE_OVERDUE":
		result.State = channels.RefundRefused
	}
	return result, nil
}

// QueryRefund asks what became of a refund.
func (g *Gateway) QueryRefund(ctx context.Context, request channels.RefundRequest) (channels.RefundResult, error) {
	result, err := g.refundCall(ctx, refundsPath+"/"+url.PathEscape(request.RefundID), nil, request)
	if refusalCode(err) == "RESOURCE_NOT_EXISTS" {
		return wire.Outcome(request, channels.RefundUnknown, ""), nil
	}
	if err != nil {
		return channels.RefundResult{}, fmt.Errorf("WeChat Pay: query a refund: %w", err)
	}
	return result, nil
}

func (g *Gateway) refundCall(ctx context.Context, path string, body any, request channels.RefundRequest) (channels.RefundResult, error) {
	var answer refundReport
	if err := g.call(ctx, path, body, &answer); err != nil {
		return channels.RefundResult{}, err
	}
	result, err := answer.result(g.config.Now())
	// A number belongs to one payment for good, so this refund can never be made under it.
	if result.RefundID == request.RefundID && request.TransactionID != "" && result.TransactionID != "" && result.TransactionID != request.TransactionID {
		return wire.Outcome(request, channels.RefundRefused, wire.RefundIDInUse), nil
	}
	return wire.Confirm(result, request), err
}
