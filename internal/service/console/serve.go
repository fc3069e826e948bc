package console

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

const (
	quickTimeout = 30 * time.Second
	slowTimeout  = 15 * time.Minute
	maxFormBytes = 256 << 10
)

var (
	errNoPage    = refusal.New(refusal.NotFound, "page_not_found", "there is no such page")
	errForbidden = refusal.New(refusal.Forbidden, "forbidden", "your role does not allow this")
	errBadForm   = refusal.New(refusal.Invalid, "bad_form", "the form is too large, or did not arrive whole")
)

var statusOfClass = map[refusal.Class]int{
	refusal.Invalid: http.StatusUnprocessableEntity, refusal.NotFound: http.StatusNotFound, refusal.Conflict: http.StatusConflict,
	refusal.Forbidden: http.StatusForbidden, refusal.TooMany: http.StatusTooManyRequests, refusal.Unavailable: http.StatusServiceUnavailable,
}

func (c *Console) serve(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		sessions := c.sessionsFor(request)
		sessions.LoadAndSave(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			ctx, timeout := request.Context(), quickTimeout
			if r.slow {
				timeout = slowTimeout
			}
			if r.act != nil { // a browser drops the first request of a double click, which is the one that acts
				ctx = context.WithoutCancel(ctx)
			}
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			v := &visit{Context: ctx, console: c, writer: w, request: request, sessions: sessions, status: http.StatusOK}
			v.chooseLanguage()
			if err := c.answer(v, r); err != nil {
				c.fail(v, err)
			}
		})).ServeHTTP(w, request)
	})
}

func (c *Console) answer(v *visit, r route) error {
	if r.role != "" {
		switch found, err := v.identify(); {
		case err != nil:
			return err
		case !found:
			v.redirect(Root + "/sign-in?" + url.Values{"next": {v.Here()}}.Encode())
			return nil
		case !v.Person.Role.Includes(r.role):
			return errForbidden
		}
	}
	if r.slow {
		control := http.NewResponseController(v.writer)
		deadline, _ := v.Deadline()
		_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline) // a writer with no deadlines needs none
	}
	if r.act == nil {
		return r.show(v)
	}
	next, err := c.actOnce(v, r)
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		v.refused, v.status = refused, statusOfClass[refused.Class]
		return r.show(v)
	} else if err == nil {
		v.redirect(next)
	}
	return err
}

// actOnce knows a form that is sent again by its content, which holds a number that is new each time that its page is shown.
// An upload is left unread for its action, and only adds to a tray.
func (c *Console) actOnce(v *visit, r route) (next string, _ error) {
	if strings.HasPrefix(v.request.Header.Get("Content-Type"), "multipart/") {
		v.sent = v.request.URL.Query()
		return r.act(v)
	}
	v.request.Body = http.MaxBytesReader(v.writer, v.request.Body, maxFormBytes)
	if v.request.ParseForm() != nil {
		return "", errBadForm
	}
	if v.sent = v.request.PostForm; r.role == "" {
		return r.act(v)
	}
	hash := sha256.Sum256(fmt.Appendln(nil, v.Person.Name, v.request.URL.Path, v.sent.Encode()))
	first, err := c.Pool.Exec(v, `INSERT INTO sent_forms VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash[:], c.Now())
	if err != nil {
		return "", err
	} else if first.RowsAffected() == 0 {
		v.tell("That form had been sent already, so nothing was done twice.")
		return v.Here(), nil
	}
	if next, err = r.act(v); err != nil {
		_, forgotten := c.Pool.Exec(v, `DELETE FROM sent_forms WHERE hash = $1`, hash[:])
		return "", errors.Join(err, forgotten)
	}
	return next, nil
}

// fail shows a refusal as it is worded. Any other error goes to the log alone.
func (c *Console) fail(v *visit, err error) {
	message := v.say("Something went wrong. Try again in a moment; if it goes on, ask an engineer to look at the server's log.")
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		v.status, message = statusOfClass[refused.Class], v.sentence(refused.Error())
	} else {
		v.status = http.StatusInternalServerError
		if v.request.Context().Err() == nil {
			c.Logger.Error("console page failed", "route", v.request.Pattern, "error", err)
		}
	}
	v.refused = nil
	if v.render("problem", v.say("That did not work"), message) != nil {
		http.Error(v.writer, message, v.status)
	}
}

func isInConsole(path string) bool {
	rest, found := strings.CutPrefix(path, Root)
	return found && (rest == "" || rest[0] == '/' || rest[0] == '?')
}

// localPath keeps a path from a form or a link within the console, so that it cannot lead to another site.
func localPath(path string) string {
	if isInConsole(path) && !strings.ContainsAny(path, "\\\r\n\t") && !strings.Contains(path, "/..") {
		return path
	}
	return Root
}
