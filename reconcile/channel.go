package reconcile

import (
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/beijing"
)

// The channels that readers name. Any other name is an ordinary channel.
const (
	ChannelWeChat   = "wechat"
	ChannelAlipay   = "alipay"
	ChannelUnionPay = "unionpay"
	ChannelDouyin   = "douyin"
	ChannelStripe   = "stripe"
	ChannelPayPal   = "paypal"
	ChannelAdyen    = "adyen"
	ChannelBank     = "bank"   // its credits pay the orders that they name
	ChannelWallet   = "wallet" // stored value, a gift card or points
)

// Traits is all that the engine needs to know of a channel.
type Traits struct {
	// Zone is the one at whose midnight the channel's day ends. Nil means the business zone.
	Zone    *time.Location
	Settles Settling
	// PayerNames are what banks call it besides its own name, in lower case.
	PayerNames []string
}

// Settling says how a channel shows its trades' money on the way to the bank.
type Settling uint8

// The ways of settling. With zero, nothing is expected beyond the trades, though a fund flow is checked if it is given.
const (
	SettlesByFundFlow Settling = iota + 1 // a second statement lists the changes of the balance, payouts among them
	SettlesByDailyNet                     // each day's net is paid out
	SettlesInOneFile                      // each row of its statement is a movement, and a line too if it is a trade
)

var channelTraits = map[string]Traits{
	ChannelWeChat: {beijing.Zone, SettlesByFundFlow, []string{"财付通", "微信", "tenpay", "weixin"}},
	ChannelAlipay: {beijing.Zone, SettlesByFundFlow, []string{"支付宝"}},
	// Its clearing day ends at 23:00 in Beijing.
	ChannelUnionPay: {time.FixedZone("UnionPay", 9*60*60), SettlesByDailyNet, []string{"银联"}},
	ChannelDouyin:   {beijing.Zone, 0, []string{"抖音支付", "合众易宝"}},
	ChannelStripe:   {nil, SettlesInOneFile, nil},
	ChannelPayPal:   {nil, SettlesInOneFile, []string{"贝宝"}},
	ChannelAdyen:    {nil, SettlesInOneFile, nil},
}

// TraitsOf gives a channel's traits. Those of an unknown channel are zero.
func TraitsOf(channel string) Traits { return channelTraits[channel] }

func (s *Statement) traits() Traits {
	if s.Traits != nil {
		return *s.Traits
	}
	return TraitsOf(s.Channel)
}

// isNamedIn reports whether a bank's text, in lower case, names the channel.
func (t Traits) isNamedIn(text, channel string) bool {
	return strings.Contains(text, strings.ToLower(channel)) || slices.ContainsFunc(t.PayerNames, func(name string) bool { return strings.Contains(text, name) })
}

// areOfTwoObjects reports whether two ids start by naming different kinds of object, as Stripe's pi_ and ch_ of one payment do.
func areOfTwoObjects(a, b string) bool {
	const prefix = len("pi_")
	return len(a) > prefix && len(b) > prefix && a[prefix-1] == '_' && b[prefix-1] == '_' && a[:prefix] != b[:prefix]
}
