package alipay

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

// verdict opens every answer.
type verdict struct {
	Code    string `json:"code"`
	SubCode string `json:"sub_code"`
	SubMsg  string `json:"sub_msg"`
}

func (v verdict) String() string {
	text := fmt.Sprintf("%.60q", strings.TrimSpace(v.Code+" "+v.SubCode))
	if message := v.message(); message != "" {
		text += fmt.Sprintf(": %.200q", message)
	}
	return text
}

// quotedRequest is how a message goes on when it repeats the whole request.
var quotedRequest = regexp.MustCompile(`(?s)\w*=.*`)

// message is Alipay's own explanation.
func (v verdict) message() string { return quotedRequest.ReplaceAllString(v.SubMsg, "") }

var credentialReasons = regexp.MustCompile(`APP-ID|SIGNATURE|CERT|TIMESTAMP`)

// rejectsCredentials reports whether the gateway turned the request away for who sent it, whatever it asked.
func (v verdict) rejectsCredentials() bool {
	return slices.Contains([]string{"40001", "40002", "40003"}, v.Code) && credentialReasons.MatchString(v.reason())
}

// reason is the sub_code without its prefix and in upper case, since Alipay is not consistent in either.
func (v verdict) reason() string {
	return strings.ToUpper(cmp.Or(v.SubCode[strings.LastIndexByte(v.SubCode, '.')+1:], v.Code))
}

// refusalError is a signed answer that the request was not carried out.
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
	maps.Copy(form, g.certificateNames)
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
	case said.Code == "40005":
		return fmt.Errorf("%w: %s", channels.ErrRateLimited, said)
	case !strings.HasPrefix(said.Code, "4") && said.Code != "20001":
		return errors.New(said.String()) // work in progress: it says nothing of the outcome
	}
	return &refusalError{said}
}

// exchange fails unless Alipay is working, knows the application and has signed its answer.
func (g *Gateway) exchange(ctx context.Context, form url.Values) ([]byte, verdict, error) {
	answer, err := g.send(ctx, form)
	// A rate limit may come unsigned, and nothing is concluded from it.
	if err != nil || answer.Code == "40005" {
		return nil, answer.verdict, err
	}
	key, err := g.findKey(ctx, answer.certificateSN)
	if err == nil && !answer.isSignedBy(key) {
		err = channels.ErrBadSignature
	}
	switch {
	case err != nil:
		return nil, answer.verdict, fmt.Errorf("%s: the answer cannot be trusted: %w", answer.verdict, err)
	case answer.Code == "20000" || answer.reason() == "SYSTEM_ERROR":
		return nil, answer.verdict, errors.New(answer.String())
	}
	return answer.content, answer.verdict, nil
}

// signedAnswer is an answer whose signature has yet to be checked.
type signedAnswer struct {
	verdict
	content                  []byte
	signature, certificateSN string
}

// isSignedBy also tries the text with its slashes unescaped, as Alipay's own SDK does.
func (a signedAnswer) isSignedBy(key *rsa.PublicKey) bool {
	return wire.Verify(key, a.content, a.signature) || wire.Verify(key, bytes.ReplaceAll(a.content, []byte(`\/`), []byte("/")), a.signature)
}

func (g *Gateway) send(ctx context.Context, form url.Values) (answer signedAnswer, err error) {
	// Unless the charset is also declared outside the body, Chinese text fails Alipay's signature check.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.config.GatewayURL+"?charset=utf-8", strings.NewReader(form.Encode()))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=utf-8")
	response, err := g.caller.Send(request)
	if err != nil {
		return answer, err
	}
	var envelope map[string]json.RawMessage
	if response.Status != http.StatusOK || json.Unmarshal(response.Body, &envelope) != nil {
		return answer, fmt.Errorf("HTTP %d with no answer from the gateway in it", response.Status)
	}
	if answer.content = envelope[strings.ReplaceAll(form.Get("method"), ".", "_")+"_response"]; answer.content == nil {
		answer.content = envelope["error_response"]
	}
	text := answer.content
	if !utf8.Valid(text) { // an error can come in GBK, whatever was asked for
		text, _ = simplifiedchinese.GB18030.NewDecoder().Bytes(text) // it replaces bad bytes
	}
	if json.Unmarshal(text, &answer.verdict) != nil {
		return answer, errors.New("the answer is not to this method")
	}
	if answer.rejectsCredentials() { // Alipay cannot sign for an application that it does not know
		return answer, fmt.Errorf("%w: %s", channels.ErrCredentials, answer.verdict)
	}
	// If either is missing, the signature does not verify.
	_ = json.Unmarshal(envelope["sign"], &answer.signature)
	_ = json.Unmarshal(envelope["alipay_cert_sn"], &answer.certificateSN)
	return answer, nil
}

// timeOrNow reads one of Alipay's times, all of which are optional.
func (g *Gateway) timeOrNow(text string) (time.Time, error) {
	if text == "" {
		return g.config.Now(), nil
	}
	return time.ParseInLocation(time.DateTime, text, beijing.Zone)
}
