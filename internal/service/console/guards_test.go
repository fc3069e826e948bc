package console_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/uploads"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestGuards(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.Restock(st.SKU, 1)
	o.Sell("SO1001", "wechat")
	o.takeUnannounced("SO9001", 500)
	o.passTheNight()
	ticket := fmt.Sprint("/tickets/", o.ticketOf("SO9001").ID)
	callers := map[staff.Role]caller{}
	for _, person := range people {
		callers[person.Role] = o.callerOf(person.Name)
	}
	olga := callers[staff.Operate]
	history := func() int { return o.count(`SELECT count(*) FROM ticket_history`) }

	t.Run("each role is refused what is above it", func(t *testing.T) {
		before := history()
		for role, paths := range map[staff.Role][]string{
			staff.Operate: {
				"/import", "/import/B", "/import/B/files", "/import/B/1/columns", "/days/" + day + "/run", "/days/" + day + "/no-trades", "/days/" + day + "/withdraw",
				"/tickets", ticket + "/comment", ticket + "/assign", ticket + "/resolve", "/pairing", "/brakes/set",
			},
			staff.Approve: {"/days/" + day + "/skip", ticket + "/approve", ticket + "/reject", ticket + "/reopen", "/brakes/release"},
		} {
			for _, path := range paths {
				form := url.Values{"reason": {"why"}, "text": {"words"}, "action": {"accept"}, "account": {"wechat"}}
				st.Equal(t, "a stranger's "+path, strings.HasPrefix(o.stranger().post(path, form).header.Get("Location"), "/console/sign-in"), true)
				for held, c := range callers {
					if !held.Includes(role) {
						st.Equal(t, fmt.Sprint(held, " ", path), c.post(path, form).status, http.StatusForbidden)
					}
				}
			}
		}
		for _, do := range []string{"approve:accept", "reject"} {
			st.Equal(t, "a clerk's "+do, olga.post("/tickets", url.Values{"do": {do}, "id": {"1"}, "reason": {"why"}}).status, http.StatusForbidden)
		}
		st.Equal(t, "the history", history(), before)
	})

	t.Run("a stranger reads nothing", func(t *testing.T) {
		for _, path := range []string{"", "/days/" + day, "/days/" + day + "/workbook", "/tickets", ticket, "/pairing", "/approvals", "/search?q=SO1001", "/lines?q=SO1001"} {
			st.Equal(t, path, o.stranger().get(path).status, http.StatusSeeOther)
		}
	})

	t.Run("a session opens no route of the API", func(t *testing.T) {
		api := olga
		api.root = strings.TrimSuffix(o.root, "/console")
		st.Equal(t, "the API", api.get("/v1/tickets").status, http.StatusUnauthorized)
		st.Equal(t, "the root", api.get("/").header.Get("Location"), "/console")
	})

	t.Run("a form from another site is refused", func(t *testing.T) {
		before := history()
		st.Equal(t, "the status", olga.post(ticket+"/comment", url.Values{"text": {"words"}}, "Sec-Fetch-Site", "cross-site").status, http.StatusForbidden)
		st.Equal(t, "the history", history(), before)
		st.Equal(t, "the policy", strings.HasPrefix(olga.get("").header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';"), true)
	})

	t.Run("a form that is sent several times acts once", func(t *testing.T) {
		before, form := history(), url.Values{"text": {"words"}, "once": {rand.Text()}}
		var clicks sync.WaitGroup
		for range 4 {
			clicks.Go(func() { olga.post(ticket+"/comment", form) })
		}
		clicks.Wait()
		st.Equal(t, "the history", history(), before+1)
		form.Set("once", rand.Text())
		olga.post(ticket+"/comment", form)
		st.Equal(t, "the history, after the same words from a fresh page", history(), before+2)
	})

	t.Run("an upload past the limit is refused unread", func(t *testing.T) {
		body, feed := io.Pipe()
		defer feed.Close() //nolint:errcheck // nothing was written
		request := olga.request(http.MethodPost, "/import?form=upload", body, "Content-Type", "multipart/form-data; boundary=b")
		request.ContentLength = 2 * uploads.MaxBytes
		refused := olga.send(request)
		st.Equal(t, "the status", refused.status, http.StatusUnprocessableEntity)
		st.Equal(t, "the limit is named", strings.Contains(refused.body, "of 200 MB in all"), true)
	})

	t.Run("a bad address gets a clear refusal", func(t *testing.T) {
		for path, status := range map[string]int{
			"/nowhere": 404, "/tickets/x": 404, "/tickets/999": 404, "/import/%00": 404, "/days/2020-01-01/workbook": 404, "/days/2020-01-01": 200,
			"/days/tomorrow": 422, "/tickets?kind=X": 422, "/tickets?after=x": 422, "/tickets?q=%00": 422, "/search?q=%ff": 422, "/pairing?books=%00": 422,
			"/lines?q=SO1&first=2020-01-01&last=2026-01-01": 422,
		} {
			st.Equal(t, path, olga.get(path).status, status)
		}
	})

	t.Run("a day that an earlier release ran is shown whole", func(t *testing.T) {
		st.Must(o.Pool.Exec(t.Context(), `DELETE FROM run_briefs`))(t)
		st.Equal(t, "the bridge", strings.Contains(olga.get("/days/"+day).body, "¥24.90"), true)
		st.Equal(t, "the workbook", strings.HasPrefix(olga.get("/days/"+day+"/workbook").body, "PK"), true)
	})
}
