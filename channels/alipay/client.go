package alipay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

// verdict opens every answer.
type verdict struct {
	Code    string `json:"code"`
	SubCode string `json:"sub_code"`
}

func (v verdict) String() string {
	return fmt.Sprintf("%.60q", strings.TrimSpace(v.Code+" "+v.SubCode))
}

// reason is the sub_code without its prefix and in upper case, since Alipay is not consistent in either.
func (v verdict) reason() string {
	return strings.ToUpper(cmp.Or(v.SubCode[strings.LastIndexByte(v.SubCode, '.')+1:], v.Code))
}

// refusalError is a signed answer that the request was not carried out. It leaves out sub_msg, which can quote
// the whole request.
type refusalError struct{ verdict }

func (e *refusalError) Error() string { return e.String() }

// refusalCode is empty for any error but a refusal.
func refusalCode(err error) string {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		return refusal.reason()
	}
	return ""
}

// signedForm makes a request's parameters. extra holds the common ones that only some methods take.
func (g *Gateway) signedForm(method string, content any, extra url.Values) (url.Values, error) {
	business, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	form := url.Values{
		"app_id": {g.config.AppID}, "method": {method}, "format": {"JSON"}, "charset": {"utf-8"}, "sign_type": {"RSA2"},
		"timestamp": {g.config.Now().In(beijing.Zone).Format(time.DateTime)}, "version": {"1.0"},
		"biz_content": {string(business)},
	}
	for name := range extra {
		if value := extra.Get(name); value != "" {
			form.Set(name, value)
		}
	}
	form.Set("sign", g.signer.Sign(wire.Pairs(form)))
	return form, nil
}

// call makes a signed request and decodes the verified answer into result.
func (g *Gateway) call(ctx context.Context, method string, content any, extra url.Values, result any) error {
	form, err := g.signedForm(method, content, extra)
	if err != nil {
		return err
	}
	var answer []byte
	var said verdict
	err = g.caller.Guard(ctx, func(ctx context.Context) (err error) {
		answer, said, err = g.exchange(ctx, form)
		return err
	})
	switch {
	case err != nil:
		return err
	case said.Code == "10000":
		return json.Unmarshal(answer, result)
	case said.Code == "40005" || !strings.HasPrefix(said.Code, "4") && said.Code != "20001":
		return errors.New(said.String()) // a rate limit, or work in progress: it says nothing of the outcome
	}
	return &refusalError{said}
}

// exchange fails unless Alipay is working and has signed its answer.
func (g *Gateway) exchange(ctx context.Context, form url.Values) ([]byte, verdict, error) {
	// Unless the charset is also declared outside the body, Chinese text fails Alipay's signature check.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.config.GatewayURL+"?charset=utf-8", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, verdict{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=utf-8")
	response, err := g.caller.Send(request)
	if err != nil {
		return nil, verdict{}, err
	}
	var envelope map[string]json.RawMessage
	if response.Status != http.StatusOK || json.Unmarshal(response.Body, &envelope) != nil {
		return nil, verdict{}, fmt.Errorf("HTTP %d with no answer from the gateway in it", response.Status)
	}
	answer := envelope[strings.ReplaceAll(form.Get("method"), ".", "_")+"_response"]
	if answer == nil {
		answer = envelope["error_response"]
	}
	var said verdict
	var signature string
	switch {
	case json.Unmarshal(answer, &said) != nil:
		return nil, said, errors.New("the answer is not to this method")
	case json.Unmarshal(envelope["sign"], &signature) != nil || !g.verifyAnswer(answer, signature):
		return nil, said, fmt.Errorf("%s: the answer cannot be trusted: %w", said, channels.ErrBadSignature)
	case said.Code == "20000" || said.reason() == "SYSTEM_ERROR":
		return nil, said, errors.New(said.String())
	}
	return answer, said, nil
}

// verifyAnswer also tries the text with its slashes unescaped, as Alipay's own SDK does.
func (g *Gateway) verifyAnswer(answer []byte, signature string) bool {
	return wire.Verify(g.config.AlipayPublicKey, answer, signature) ||
		wire.Verify(g.config.AlipayPublicKey, bytes.ReplaceAll(answer, []byte(`\/`), []byte("/")), signature)
}

// timeOrNow reads one of Alipay's times, all of which are optional.
func (g *Gateway) timeOrNow(text string) (time.Time, error) {
	if text == "" {
		return g.config.Now(), nil
	}
	return time.ParseInLocation(time.DateTime, text, beijing.Zone)
}
