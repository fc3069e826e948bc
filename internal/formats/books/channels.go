package books

import (
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

const (
	// originalChannel stands for no channel of its own: a refund goes back the way that the money came.
	originalChannel = "original"
	walletChannel   = "wallet"
)

var (
	channelWords = words(
		reconcile.ChannelWeChat+" wechat_pay weixin weixin_pay wx wxpay tenpay 微信 财付通",
		reconcile.ChannelAlipay+" ali_pay zfb 支付宝 支付寶",
		reconcile.ChannelUnionPay+" union_pay china_unionpay 银联 云闪付 銀聯",
		reconcile.ChannelDouyin+" douyin_pay dypay 抖音支付",
		reconcile.ChannelStripe+" stripe_cc stripe_card stripe_sepa stripe_ideal credit_card_stripe",
		reconcile.ChannelPayPal+" paypal_express paypal_express_checkout paypal_checkout paypal_standard ppcp_gateway ppec_paypal 贝宝",
		reconcile.ChannelAdyen+" adyen_cc adyen_hpp",
		reconcile.ChannelBank+" bank_transfer direct_bank_transfer bacs bank_deposit wire wire_transfer 银行 银行转账 银行汇款 对公转账 对公汇款 对公打款 电汇",
		walletChannel+" store_credit stored_value gift_card balance yue 储值 储值余额 储值卡 储值支付 储值卡支付 储值余额支付 会员储值 会员余额 会员卡余额 账户余额 "+
			"余额 余额支付 余额抵扣 退回余额 礼品卡 礼品卡支付 积分 积分支付 积分抵扣 积分兑换 儲值 餘額",
		originalChannel+" 原路 原路退回 原路退还 原路返回 原路退款 原支付方式",
	)
	// What follows a channel's name in wxpay_native or alipaywap.
	productWords = strings.Fields("app applet bar barcode code direct f2f h5 js jsapi lite micro micropay mini miniapp miniprogram mobile mp mweb " +
		"native page pay payment pc pub qr qrcode routine scan v2 v3 wap web xcx")
)

// channelOf takes a word that it does not know as the name of another channel.
func channelOf(word string, mapped map[string]string) string {
	if meaning := channelWords.lookup(word, mapped); meaning != "" || table.IsNull([]byte(word)) {
		return meaning
	}
	if orderStatuses.lookup(word, nil) == reconcile.OrderInit.String() { // CRMEB writes 未支付 for no channel
		return ""
	}
	if parts := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("+＋、,，/&|;；", r) }); len(parts) > 1 {
		return channelOfMixture(word, parts, mapped)
	}
	for _, name := range [...]string{"微信", "支付宝", "银联"} {
		if strings.HasPrefix(word, name) {
			return channelWords[name]
		}
	}
	const longest = 40
	key := table.Key(word)
	for i := range min(len(key), longest) {
		switch name := channelWords[key[:i]]; name {
		case reconcile.ChannelWeChat, reconcile.ChannelAlipay, reconcile.ChannelUnionPay:
			if len(key) <= longest && namesProduct(key[i:]) {
				return name
			}
		}
	}
	return word
}

// channelOfMixture gives the one channel that paid what stored value did not, as in 储值余额+微信支付.
func channelOfMixture(word string, parts []string, mapped map[string]string) string {
	rest, stored := "", false
	for _, part := range parts {
		switch name := channelOf(strings.TrimSpace(part), mapped); {
		case name == walletChannel:
			stored = true
		case rest == "":
			rest = name
		case name != rest && !namesProduct(table.Key(part)):
			return word
		}
	}
	if rest == "" && stored {
		return walletChannel
	}
	return rest
}

func namesProduct(key string) bool {
	return slices.ContainsFunc(productWords, func(word string) bool {
		rest, found := strings.CutPrefix(key, word)
		return found && (rest == "" || namesProduct(rest))
	})
}
