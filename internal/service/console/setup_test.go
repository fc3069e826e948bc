package console_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/console"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	password = "a long enough password"
	day      = "2026-03-14" // on which every world starts
)

// office is a world whose server listens on loopback, with a person of each role.
type office struct {
	*st.World
	root string // of the console
}

var people = []staff.Person{{Name: "vera", Role: staff.View}, {Name: "olga", Role: staff.Operate}, {Name: "anna", Role: staff.Approve}}

func outsideBooks(c *config.Config) { c.Books.Source = config.BooksFiles }

func newOffice(t testing.TB, adjust ...func(*config.Config)) office {
	t.Helper()
	o := office{World: st.New(t, adjust...)}
	server := httptest.NewServer(o.Handler)
	t.Cleanup(server.Close)
	o.root = server.URL + console.Root
	for _, person := range people {
		st.Must(staff.Add(t.Context(), o.Pool, person, "test", o.Now()))(t)
	}
	return o
}

// invite gives the path of a person's link, below the root.
func (o office) invite(name string) string {
	return strings.TrimPrefix(console.InvitationPath(st.Must(staff.Invite(o.T.Context(), o.Pool, name, o.Now()))(o.T)), console.Root)
}

// tabOf gives a window in which a person has set their password, and so is signed in.
func (o office) tabOf(t *testing.T, name string) *tab {
	t.Helper()
	b := newTab(t, o.root)
	b.open(o.invite(name))
	b.fill("#password", password)
	b.fill("#again", password)
	b.follow("main button")
	return b
}

// takeUnannounced has WeChat Pay take a payment that the service is not told of.
func (o office) takeUnannounced(orderID string, amount int64) {
	st.Must(o.Sandbox.Force(sandbox.Capture{Account: "wechat", OrderID: orderID, Amount: amount}))(o.T)
	o.Sandbox.TakeNotices()
}

// work does the jobs until a night's steps have all followed one another.
func (o office) work() {
	for range 3 {
		o.Pass(time.Second)
	}
}

func (o office) passTheNight() {
	o.Skip(24 * time.Hour)
	o.work()
}

// ticketOf gives an order's first ticket.
func (o office) ticketOf(orderID string) tickets.Ticket {
	o.T.Helper()
	found := st.Must(tickets.List(o.T.Context(), o.Pool, tickets.Filter{OrderID: orderID, IncludeClosed: true}))(o.T)
	if len(found) == 0 {
		o.T.Fatalf("%s has no ticket", orderID)
	}
	return found[0]
}

func (o office) count(query string, args ...any) (n int) {
	o.T.Helper()
	if err := o.Pool.QueryRow(o.T.Context(), query, args...).Scan(&n); err != nil {
		o.T.Fatal(err)
	}
	return n
}

// caller sends what a browser would, for the cases that no page offers. It follows no redirect.
type caller struct {
	t      testing.TB
	root   string
	client *http.Client
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (o office) stranger() caller {
	jar := st.Must(cookiejar.New(nil))(o.T)
	return caller{o.T, o.root, &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

func (o office) callerOf(name string) caller {
	o.T.Helper()
	c := o.stranger()
	set := c.post("/welcome", url.Values{"from": {console.Root + o.invite(name)}, "password": {password}, "again": {password}})
	st.Equal(o.T, "setting a password", set.status, http.StatusSeeOther)
	return c
}

func (c caller) request(method, path string, body io.Reader, headers ...string) *http.Request {
	request := st.Must(http.NewRequestWithContext(c.t.Context(), method, c.root+path, body))(c.t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

func (c caller) send(request *http.Request) answer {
	c.t.Helper()
	response, err := c.client.Do(request)
	if err != nil {
		c.t.Error(err)
		return answer{}
	}
	defer response.Body.Close() //nolint:errcheck // only read
	body, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(body)}
}

func (c caller) get(path string) answer { return c.send(c.request(http.MethodGet, path, nil)) }

func (c caller) post(path string, form url.Values, headers ...string) answer {
	return c.send(c.request(http.MethodPost, path, strings.NewReader(form.Encode()), append(headers, "Content-Type", "application/x-www-form-urlencoded")...))
}
