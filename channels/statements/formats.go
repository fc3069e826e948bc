package statements

import (
	"slices"

	"github.com/reconctl/reconctl/channels/internal/alipaybill"
	"github.com/reconctl/reconctl/channels/internal/bank"
	"github.com/reconctl/reconctl/channels/internal/providerbill"
	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/channels/internal/unionpaybill"
	"github.com/reconctl/reconctl/channels/internal/wechatbill"
)

// formats are tried in this order, so one that is recognised by common words comes last.
var formats = []*statement.Format{
	&wechatbill.DouyinTrades,
	&wechatbill.Trades,
	&wechatbill.Funds,
	&alipaybill.Trades,
	&alipaybill.Funds,
	&bank.Camt052,
	&bank.Camt054,
	&bank.Camt053,
	&bank.MT940,
	&unionpaybill.Trades,
	&providerbill.StripeByPayout,
	&providerbill.StripePayouts,
	&providerbill.Stripe,
	&providerbill.Adyen,
	&providerbill.PayPal,
	&bank.Table,
}

// IsPartial reports whether a statement in the format is one batch or advice, which stands beside others of the same days.
func IsPartial(format string) bool {
	return slices.ContainsFunc(formats, func(f *statement.Format) bool { return f.Name == format && f.Partial })
}
