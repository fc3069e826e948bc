package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/wechat"
	"github.com/reconctl/reconctl/internal/service/config"
)

// keyAdvice says which settings to look at when a channel rejects our signature, and when we reject the channel's.
var keyAdvice = map[config.AccountKind]struct{ ours, theirs string }{
	config.KindWeChat: {
		"Check mchid, that serial_no and private_key_file belong to the merchant's current API certificate, and this machine's clock.",
		"WeChat Pay took the merchant's key, but its answer does not verify. Check public_key_id and public_key_file (微信支付公钥), and api_v3_key.",
	},
	config.KindAlipay: {
		"Check app_id, that private_key_file is the key whose public half the application has at Alipay, and that the account has " +
			"the three certificates if, and only if, the application is in certificate mode.",
		"Alipay took the application's key, but its answer does not verify. Download 支付宝公钥, or the certificates, again from this application's page.",
	},
}

// callChannel queries an order that does not exist. A signed "no such order" shows that both sides' keys are right.
func (e *examination) callChannel(ctx context.Context, name string, kind config.AccountKind, gateway channels.Gateway) {
	_, err := gateway.QueryTrade(ctx, "doctor"+rand.Text())
	switch {
	case err == nil:
		e.pass(name, "the channel accepts our signature, and we accept its own")
		if weChat, ok := gateway.(*wechat.Gateway); ok {
			e.apiV3Key(ctx, name, weChat)
		}
	case errors.Is(err, channels.ErrBadSignature):
		e.fail(name, err.Error(), keyAdvice[kind].theirs)
	case errors.Is(err, channels.ErrCredentials):
		e.fail(name, err.Error(), keyAdvice[kind].ours)
	case errors.Is(err, channels.ErrStaleNotice):
		e.fail(name, err.Error(), "Run NTP on this machine.")
	default:
		e.fail(name, err.Error(), "If that is the channel's own refusal, look its code up in the channel's console. Otherwise see that this machine can reach the channel.")
	}
}

// apiV3Key is worth a call of its own, because with a wrong one all works but the notices.
func (e *examination) apiV3Key(ctx context.Context, name string, gateway *wechat.Gateway) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	switch certificates, err := gateway.PlatformCertificates(ctx); {
	case errors.Is(err, wechat.ErrNoCertificates):
		e.pass(name, "api_v3_key was not tried: the merchant has no platform certificate, so only a payment's notice can show it to be right")
	case errors.Is(err, channels.ErrCredentials):
		e.fail(name, err.Error(), "Set api_v3_key to the APIv3 密钥 of the merchant's console, not the APIv2 one.")
	case err != nil:
		e.warn(name, "api_v3_key was not tried: "+err.Error(), "Try again in a minute.")
	default:
		e.pass(name, fmt.Sprintf("api_v3_key decrypts the platform certificates (%d)", len(certificates)))
	}
}
