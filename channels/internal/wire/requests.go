package wire

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

// CNY is the one currency of a mainland merchant's account.
const CNY = "CNY"

// maxAmount is 100 million yuan, Alipay's ceiling for one trade.
const maxAmount = 100_000_000_00

// Invalid makes a channels.ErrInvalidRequest.
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", channels.ErrInvalidRequest, fmt.Sprintf(format, args...))
}

// CheckPayment refuses a request that neither channel would take.
func CheckPayment(request channels.PaymentRequest) error {
	switch request.Method {
	case "", channels.MethodQR, channels.MethodPage, channels.MethodH5, channels.MethodApp:
	case channels.MethodJSAPI:
		if request.PayerID == "" {
			return Invalid("a jsapi payment needs the payer's id")
		}
	default:
		return Invalid("the method %q is none of qr, page, h5, jsapi and app", request.Method)
	}
	if request.OrderID == "" {
		return Invalid("the order id is missing")
	}
	return checkAmount(request.Amount, request.Currency)
}

// CheckRefund refuses a request that neither channel would take.
func CheckRefund(request channels.RefundRequest) error {
	if request.RefundID == "" || request.OrderID == "" && request.TransactionID == "" {
		return Invalid("a refund needs its own id and that of the order or the transaction")
	}
	return checkAmount(request.Amount, request.Currency)
}

func checkAmount(amount int64, currency string) error {
	if currency != CNY {
		return Invalid("the account takes CNY, not %q", currency)
	}
	if amount < 1 || amount > maxAmount {
		return Invalid("the amount %d is not from 1 to %d fen", amount, int64(maxAmount))
	}
	return nil
}

// RefundIDInUse is the reason for a refund whose id the channel holds for other money.
const RefundIDInUse = "REFUND_ID_IN_USE"

// Confirm gives the channel's result if it is about the refund that was asked for. If the refund's id was used
// before for other money, that earlier refund's success must not pass for this one's.
func Confirm(result channels.RefundResult, request channels.RefundRequest) channels.RefundResult {
	if differ(result.RefundID, request.RefundID) || differ(result.OrderID, request.OrderID) ||
		differ(result.TransactionID, request.TransactionID) || differ(result.Amount, request.Amount) {
		return Outcome(request, channels.RefundAttention, RefundIDInUse)
	}
	return result
}

// differ reports whether two values are both given and unequal.
func differ[T comparable](a, b T) bool {
	var unset T
	return a != unset && b != unset && a != b
}

// Outcome is the result for a refund of which the channel gave no more than a code.
func Outcome(request channels.RefundRequest, state channels.RefundState, reason string) channels.RefundResult {
	return channels.RefundResult{
		State: state, Reason: reason,
		RefundID: request.RefundID, OrderID: request.OrderID, TransactionID: request.TransactionID, Amount: request.Amount,
	}
}

// Deadline writes an expiry in Beijing time, rounded up to the second. No expiry gives no text.
func Deadline(expiry time.Time, layout string) string {
	if expiry.IsZero() {
		return ""
	}
	return expiry.Add(time.Second - 1).In(beijing.Zone).Format(layout)
}

// Clip fits free text to a channel's field. Control characters, four-byte characters such as emoji, and those in
// forbidden become spaces.
func Clip(text string, maxBytes int, forbidden string) string {
	var clipped strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || utf8.RuneLen(r) > 3 || strings.ContainsRune(forbidden, r) {
			r = ' '
		}
		if clipped.Len()+utf8.RuneLen(r) > maxBytes {
			break
		}
		clipped.WriteRune(r)
	}
	return strings.TrimSpace(clipped.String())
}

// CheckURL refuses all but a plain HTTP address. Its error is worded to follow the setting's name.
func CheckURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.RawQuery != "" {
		return errors.New("must be an http or https URL with no query string")
	}
	return nil
}
