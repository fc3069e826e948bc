package server_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/server"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func send(w *st.World, token, method, path, body string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	w.Handler.ServeHTTP(answer, request)
	return answer
}

const goodOrder = `{"order_id":"ORDER1","user_id":"u","amount":100,"currency":"CNY","items":[{"sku":"CUP","quantity":1}]}`

func TestABadRequestGetsAProblemThatNamesItsFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	order := func(old, replacement string) string { return strings.Replace(goodOrder, old, replacement, 1) }
	const orders, adjustments = "/v1/orders", "/v1/stock/CUP/adjustments"
	for name, c := range map[string]struct {
		path, body  string
		status      int
		code, field string
	}{
		"empty":                {orders, "", 400, "malformed_json", ""},
		"cut short":            {orders, goodOrder[:30], 400, "malformed_json", ""},
		"not an object":        {orders, "[]", 400, "malformed_json", ""},
		"two objects":          {orders, goodOrder + goodOrder, 400, "malformed_json", ""},
		"not UTF-8":            {orders, order(`"u"`, "\"\xd6\xd0\""), 400, "malformed_json", ""},
		"nested deeply":        {orders, order(`"u"`, strings.Repeat("[", 5000)), 400, "malformed_json", ""},
		"too large":            {orders, order(`"u"`, `"`+strings.Repeat("u", 70_000)+`"`), 413, "body_too_large", ""},
		"unknown field":        {orders, order("user_id", "userid"), 400, "unknown_field", "userid"},
		"field twice":          {orders, order(`"amount":100`, `"amount":100,"Amount":1`), 400, "invalid_field", "Amount"},
		"no amount":            {orders, order(`"amount":100,`, ""), 400, "invalid_amount", "amount"},
		"null amount":          {orders, order("100", "null"), 400, "invalid_amount", "amount"},
		"negative amount":      {orders, order("100", "-1"), 400, "invalid_amount", "amount"},
		"amount in yuan":       {orders, order("100", "19.90"), 400, "invalid_amount", "amount"},
		"overflowing amount":   {orders, order("100", "99999999999999999999"), 400, "invalid_amount", "amount"},
		"largest integer":      {orders, order("100", "9223372036854775807"), 400, "invalid_amount", "amount"},
		"zero quantity":        {orders, order(":1}", ":0}"), 400, "invalid_field", "items[0].quantity"},
		"overflowing quantity": {orders, order(":1}", ":1e30}"), 400, "invalid_field", "items.quantity"},
		"negative price":       {orders, order(":1}", `:1,"price":-1}`), 400, "invalid_amount", "items[0].price"},
		"long metadata":        {orders, order("{", `{"metadata":{"note":"`+strings.Repeat("x", 501)+`"},`), 400, "invalid_field", "metadata.note"},
		"long id":              {orders, order("ORDER1", strings.Repeat("A", 65)), 400, "invalid_field", "order_id"},
		"slash in id":          {orders, order("ORDER1", "ORDER/1"), 400, "invalid_field", "order_id"},
		"number as id":         {orders, order(`"ORDER1"`, "123456"), 400, "invalid_field", "order_id"},
		"NUL in user":          {orders, order(`"u"`, `"u\u0000"`), 400, "invalid_field", "user_id"},
		"unknown currency":     {orders, order("CNY", "RMB"), 400, "unknown_currency", "currency"},
		"zero expiry":          {orders, order("{", `{"expires_in":0,`), 400, "invalid_field", "expires_in"},
		"wrapping expiry":      {orders, order("{", `{"expires_in":18446744075,`), 400, "invalid_field", "expires_in"},
		"unknown SKU":          {orders, order("CUP", "POT"), 400, "unknown_sku", "items"},
		"sold out":             {orders, order(":1}", ":11}"), 409, "sold_out", ""},
		"zero adjustment":      {adjustments, `{"id":"a","quantity":0}`, 400, "invalid_field", "quantity"},
		"adjusting below zero": {adjustments, `{"id":"a","quantity":-11}`, 409, "sold_out", "quantity"},
		"reused adjustment":    {adjustments, `{"id":"restock10","quantity":1}`, 409, "id_reused", "id"},
		"unknown account":      {orders + "/ORDER1/payments", `{"channel":"paypal"}`, 400, "unknown_channel", "channel"},
		"unknown method":       {orders + "/ORDER1/payments", `{"channel":"wechat","method":"cash"}`, 400, "invalid_field", "method"},
		"unused payer":         {orders + "/ORDER1/payments", `{"channel":"wechat","payer_id":"o1"}`, 400, "invalid_field", "payer_id"},
		"a reason to cancel":   {orders + "/ORDER1/cancel", `{"reason":"changed my mind"}`, 400, "unknown_field", "reason"},
		"NUL in path":          {orders + "/ORDER%00/cancel", "", 404, "order_not_found", ""},
		"unknown hook":         {"/hooks/paypal", "", 404, "account_not_found", ""},
		"unknown route":        {"/v2/orders", "", 404, "route_not_found", ""},
		"wrong method":         {"/v1/events", "", 405, "method_not_allowed", ""},
	} {
		answer := send(w, st.ShopToken, http.MethodPost, c.path, c.body)
		var got api.Problem
		if err := json.Unmarshal(answer.Body.Bytes(), &got); err != nil || answer.Header().Get("Content-Type") != "application/problem+json" ||
			answer.Code != c.status || got.Code != c.code || got.Field != c.field {
			t.Errorf("%s: %d %s", name, answer.Code, answer.Body)
		}
	}
	st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 10})
}

func TestARepeatedOrderGetsItsFirstAnswerEvenWhenPaidAndSoldOut(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 1)
	body := string(st.Must(json.Marshal(st.NewOrder("ORDER1")))(t))
	first := send(w, st.ShopToken, http.MethodPost, "/v1/orders", body)
	w.Sell("ORDER1", "wechat")
	w.Skip(1e9)
	again := send(w, st.ShopToken, http.MethodPost, "/v1/orders", body)
	st.Equal(t, "status", again.Code, http.StatusCreated)
	st.Equal(t, "body", again.Body.String(), first.Body.String())
	st.Equal(t, "header", again.Header().Get("Idempotent-Replayed"), "true")
	st.Equal(t, "other content", send(w, st.ShopToken, http.MethodPost, "/v1/orders", goodOrder).Code, http.StatusConflict)
}

func TestSlowAndGreedyClientsAreCutOff(t *testing.T) {
	t.Parallel()
	web := server.NewHTTP(st.New(t).Handler, slog.New(slog.DiscardHandler))
	listener := st.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	go func() { _ = web.Serve(listener) }()
	t.Cleanup(func() { _ = web.Close() })
	start := "POST /v1/orders HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer " + st.ShopToken + "\r\n"
	for name, c := range map[string]struct{ sent, answer string }{
		"headers that never end":  {start + "X-Slow", "HTTP/1.1 400"},
		"a body that never comes": {start + "Content-Length: 100\r\n\r\n{", "HTTP/1.1 400"},
		"huge headers":            {start + "X-Large: " + strings.Repeat("x", 30_000) + "\r\n\r\n", "HTTP/1.1 431"},
		"a huge body announced":   {start + "Content-Length: 9999999999\r\n\r\n", "HTTP/1.1 413"},
		"a huge chunked body":     {start + fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", 70_000, strings.Repeat(" ", 70_000)), "HTTP/1.1 413"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn := st.Must(net.Dial("tcp", listener.Addr().String()))(t)
			defer func() { _ = conn.Close() }()
			st.Must(io.WriteString(conn, c.sent))(t)
			// The server may also just hang up.
			if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.HasPrefix(line, c.answer) && (line != "" || err == nil) {
				t.Fatalf("got %q, want %s", line, c.answer)
			}
		})
	}
}
