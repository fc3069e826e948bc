package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/channels/sandbox"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// The document is read back from its JSON, as a client generator would read it.
type (
	document struct {
		Paths map[string]map[string]operation
	}
	operation struct {
		Security    []struct{ Token []string }
		RequestBody body
		Responses   map[string]body
	}
	body struct {
		Content map[string]struct{ Schema schema }
	}
	schema struct {
		Type       string
		Properties map[string]schema
		Required   []string
		Items      *schema
	}
)

func served(w *st.World) (d document) {
	st.Equal(w.T, "decoding", json.Unmarshal(send(w, "", http.MethodGet, "/openapi.json", "").Body.Bytes(), &d), nil)
	return d
}

func (s schema) check(value json.RawMessage) error {
	if string(value) == "null" {
		return fmt.Errorf("null for a %s", s.Type)
	}
	switch s.Type {
	case "string":
		return json.Unmarshal(value, new(string))
	case "integer":
		return json.Unmarshal(value, new(int64))
	case "number":
		return json.Unmarshal(value, new(float64))
	case "boolean":
		return json.Unmarshal(value, new(bool))
	case "array":
		var items []json.RawMessage
		err := json.Unmarshal(value, &items)
		for i := 0; err == nil && i < len(items); i++ {
			err = s.Items.check(items[i])
		}
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(value, &fields); err != nil {
		return err
	}
	for _, name := range s.Required {
		if fields[name] == nil {
			return fmt.Errorf("%s is missing", name)
		}
	}
	for name, field := range fields {
		if property, ok := s.Properties[name]; !ok {
			return fmt.Errorf("%s is not documented", name)
		} else if err := property.check(field); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

var examplePath = strings.NewReplacer("{sku}", st.SKU, "/orders/{id}", "/orders/ORDER1", "{account}", "wechat", "{", "", "}", "")

// conforms sends a request, and checks it and its answer against the document.
func (d document) conforms(w *st.World, token, method, path, request string) (status int) {
	w.T.Helper()
	op := d.Paths[path][strings.ToLower(method)]
	answer := send(w, token, method, examplePath.Replace(path), request)
	response, ok := op.Responses[strconv.Itoa(answer.Code)]
	if ok && request != "" && op.RequestBody.Content != nil {
		st.Equal(w.T, method+" "+path+" request", op.RequestBody.Content["application/json"].Schema.check([]byte(request)), nil)
	} else if !ok {
		response = op.Responses["default"]
	}
	if content, ok := response.Content[answer.Header().Get("Content-Type")]; ok {
		st.Equal(w.T, method+" "+path+" answer", content.Schema.check(answer.Body.Bytes()), nil)
	} else if response.Content != nil && !strings.HasPrefix(path, "/hooks/") {
		w.T.Fatalf("%s %s: undocumented answer %d %s", method, path, answer.Code, answer.Header().Get("Content-Type"))
	}
	return answer.Code
}

func TestTheServedDocumentDescribesWhatTheHandlersDo(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	d := served(w)
	step := func(method, path, request string, want int) {
		t.Helper()
		st.Equal(t, method+" "+path, d.conforms(w, st.ShopToken, method, path, request), want)
	}
	step("POST", "/v1/stock/{sku}/adjustments", `{"id":"a","quantity":5,"reason":"delivery"}`, 201)
	step("GET", "/v1/stock/{sku}", "", 200)
	step("POST", "/v1/orders", goodOrder, 201)
	step("GET", "/v1/orders/{id}", "", 200)
	step("POST", "/v1/orders/{id}/repricings", `{"id":"1","amount":120,"reason":"postage"}`, 201)
	step("POST", "/v1/orders/{id}/payments", `{"channel":"wechat"}`, 201)
	step("POST", "/v1/orders/{id}/payments", `{"channel":"alipay","method":"h5"}`, 201)
	st.Must(w.Sandbox.Force(sandbox.Capture{Account: "wechat", OrderID: "ORDER1"}))(t)
	w.DeliverNotices()
	step("POST", "/v1/orders/{id}/cancel", "", 409)
	step("POST", "/v1/orders/{id}/refunds", `{"refund_id":"REFUND1","amount":100,"items":[{"sku":"CUP","quantity":1}]}`, 201)
	w.Work()
	w.DeliverNotices()
	step("GET", "/v1/orders/{id}", "", 200)
	for _, list := range []string{"/v1/orders", "/v1/refunds", "/v1/stock"} {
		step("GET", list, "", 200)
	}
	step("GET", "/v1/events", "", 200)
	step("GET", "/readyz", "", 200)
	if metrics := send(w, st.ShopToken, "GET", "/metrics", "").Body.String(); !strings.Contains(metrics, `reconctl_payments_total{account="wechat",outcome="applied"} 1`) {
		t.Fatalf("the payment is not in the metrics:\n%s", metrics)
	}
}
