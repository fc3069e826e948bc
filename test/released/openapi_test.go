package released_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/testkit/pgtest"
)

func TestTheHTTPAPIOnlyGrows(t *testing.T) {
	t.Parallel()
	for _, promise := range apiBreaks(t, read(t, release+"/openapi.json"), servedDocument(t)) {
		broken(t, promise, "")
	}
}

func servedDocument(t *testing.T) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address, folder := free.Addr().String(), t.TempDir()
	write(t, folder+"/reconctl.toml", fmt.Sprintf(
		"listen = %q\ndatabase_url = %q\napi_token = \"a-token-of-the-test\"\n[accounts.wallet]\nkind = \"wallet\"\n", address, pgtest.EmptyURL(t)))
	var log strings.Builder
	server := shell(t, folder, "exec reconctl serve")
	server.Stderr = &log
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	check(t, free.Close())
	check(t, server.Start())
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })

	client := http.Client{Timeout: time.Minute}
	for giveUp := time.After(2 * time.Minute); ; {
		select {
		case <-ended:
			t.Fatalf("the server ended:\n%s", &log)
		case <-giveUp:
			t.Fatalf("the server does not answer: %v", err)
		case <-time.After(50 * time.Millisecond):
		}
		var answer *http.Response
		if answer, err = client.Get("http://" + address + "/openapi.json"); err == nil {
			document, err := io.ReadAll(answer.Body)
			check(t, cmp.Or(err, answer.Body.Close()))
			return string(document)
		}
	}
}

type (
	operation struct {
		Security   []map[string][]string
		Parameters []struct {
			Name, In string
			Required bool
			Schema   schema
		}
		RequestBody body
		Responses   map[string]body
	}
	body struct {
		Content map[string]struct{ Schema schema }
	}
	schema struct {
		Type, Format string
		Enum         []json.RawMessage
		Properties   map[string]schema
		Required     []string
		Items        *schema
	}
)

// contract is an OpenAPI document as lines of text.
type contract struct {
	offers  []string            // what a client may rely on
	places  []string            // every route, and every object in a request
	demands map[string][]string // what a request must hold, by place
}

var pathParameter = regexp.MustCompile(`\{[^}]*\}`)

func parseContract(t *testing.T, text string) *contract {
	t.Helper()
	var document struct {
		Paths map[string]map[string]operation
	}
	check(t, json.Unmarshal([]byte(text), &document))
	if len(document.Paths) == 0 {
		t.Fatalf("no routes in %.200s", text)
	}
	c := &contract{demands: map[string][]string{}}
	for path, methods := range document.Paths {
		for method, op := range methods {
			// A path parameter's name is never sent.
			c.addOperation("api "+strings.ToUpper(method)+" "+pathParameter.ReplaceAllString(path, "{}"), op)
		}
	}
	return c
}

func (c *contract) addOperation(route string, op operation) {
	c.offers, c.places = append(c.offers, route), append(c.places, route)
	if len(op.Security) == 0 {
		c.offers = append(c.offers, route+" needs no token")
	}
	for _, way := range op.Security {
		for scheme, roles := range way {
			c.offers = append(c.offers, route+" admits "+scheme+" "+strings.Join(roles, "+"))
		}
	}
	for _, p := range op.Parameters {
		if p.In == "path" {
			continue
		}
		at := route + " " + p.In + " " + p.Name
		c.addSchema(at, p.Schema, true)
		if p.Required {
			c.demands[route] = append(c.demands[route], at)
		}
	}
	// A route that took no body may not start to demand fields of one.
	c.places = append(c.places, route+" request")
	for _, content := range op.RequestBody.Content {
		c.addSchema(route+" request", content.Schema, true)
	}
	for status, response := range op.Responses {
		c.offers = append(c.offers, route+" answers "+status)
		for _, content := range response.Content {
			c.addSchema(route+" "+status+" response", content.Schema, false)
		}
	}
}

func (c *contract) addSchema(at string, s schema, request bool) {
	c.offers, c.places = append(c.offers, strings.TrimSpace(at+" "+s.Type+" "+s.Format)), append(c.places, at)
	for _, value := range s.Enum {
		c.offers = append(c.offers, at+" may be "+string(value))
	}
	for _, name := range s.Required {
		if request {
			c.demands[at] = append(c.demands[at], at+"."+name)
		} else {
			c.offers = append(c.offers, at+"."+name+" is always there")
		}
	}
	for name, property := range s.Properties {
		c.addSchema(at+"."+name, property, request)
	}
	if s.Items != nil {
		c.addSchema(at+"[]", *s.Items, request)
	}
}

// apiBreaks lists what a client of the old document can no longer rely on.
func apiBreaks(t *testing.T, oldDocument, newDocument string) []string {
	t.Helper()
	before, after := parseContract(t, oldDocument), parseContract(t, newDocument)
	breaks := missing(before.offers, after.offers)
	for _, place := range before.places {
		for _, field := range missing(after.demands[place], before.demands[place]) {
			breaks = append(breaks, field+" may be left out")
		}
	}
	slices.Sort(breaks)
	return slices.Compact(breaks)
}

func TestWhichChangesToADocumentAreBreaks(t *testing.T) {
	const document = `{"paths": {"/health": {"get": {}}, "/orders/{id}": {"post": {"security": [{"token": ["shop"]}],
		"parameters": [{"name": "limit", "in": "query", "schema": {"type": "string"}}],
		"requestBody": {"content": {"j": {"schema": {"type": "object", "required": ["amount"],
			"properties": {"amount": {"type": "integer"}, "note": {"type": "string"}}}}}},
		"responses": {"200": {"content": {"j": {"schema": {"type": "array", "items": {"type": "object", "required": ["status"],
			"properties": {"status": {"type": "string", "enum": ["INIT", "PAID"]}, "fee": {"type": "integer"}}}}}}}}}}}}`
	const order = "api POST /orders/{} "
	for name, change := range map[string]struct{ old, new, want string }{
		"a new route":                 {`"/health"`, `"/ready": {"get": {}}, "/health"`, ""},
		"a new enum value":            {`"PAID"`, `"PAID", "REFUNDED"`, ""},
		"a new optional object":       {`"note"`, `"buyer": {"type": "object", "required": ["id"]}, "note"`, ""},
		"a field made optional":       {`["amount"]`, `[]`, ""},
		"a renamed path parameter":    {`{id}`, `{order_id}`, ""},
		"a removed route":             {`"/health": {"get": {}}, `, ``, "api GET /health; api GET /health needs no token"},
		"a removed role":              {`"shop"`, `"operate"`, order + "admits token shop"},
		"a removed parameter":         {`"limit"`, `"size"`, order + "query limit string"},
		"a removed request field":     {`"note"`, `"remark"`, order + "request.note string"},
		"a removed response field":    {`"fee"`, `"charge"`, order + "200 response[].fee integer"},
		"a removed enum value":        {`"INIT", `, ``, order + `200 response[].status may be "INIT"`},
		"a changed type":              {`"fee": {"type": "integer"`, `"fee": {"type": "string"`, order + "200 response[].fee integer"},
		"an answer that may be short": {`["status"]`, `[]`, order + "200 response[].status is always there"},
		"a newly required field":      {`["amount"]`, `["amount", "note"]`, order + "request.note may be left out"},
		"a newly required parameter":  {`"in": "query"`, `"in": "query", "required": true`, order + "query limit may be left out"},
	} {
		changed := strings.Replace(document, change.old, change.new, 1)
		if got := strings.Join(apiBreaks(t, document, changed), "; "); got != change.want || changed == document {
			t.Errorf("%s: got %q, want %q", name, got, change.want)
		}
	}
}
