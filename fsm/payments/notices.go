package payments

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/base/refusal"
)

// noticeTimeout is within the five seconds that a channel waits for its answer.
const noticeTimeout = 4500 * time.Millisecond

// NoticeHandler takes the notices of every account. Mount it on a pattern with the wildcard {account}, such as
// "POST /hooks/{account}", and give each gateway its own address as NotifyURL.
func (c *Cashier) NoticeHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		account, ok := c.Find(request.PathValue("account"))
		if !ok {
			http.NotFound(w, request)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, channels.MaxNoticeBytes))
		if err != nil {
			account.AnswerNotice(w, channels.AnswerRefused)
			return
		}
		ctx, cancel := context.WithTimeout(request.Context(), noticeTimeout)
		defer cancel()
		account.AnswerNotice(w, c.TakeNotice(ctx, account, request.Header, body))
	})
}

// TakeNotice verifies a notice, commits what it says, and gives the answer for the channel. It accepts a notice only after
// the commit. After any other answer the channel sends it again.
func (c *Cashier) TakeNotice(ctx context.Context, account Account, header http.Header, body []byte) channels.Answer {
	notice, err := account.ReadNotice(header, body)
	genuine := err == nil
	if genuine {
		err = c.recordNotice(ctx, account, notice)
	}
	switch {
	case err == nil:
		return channels.AnswerAccepted
	case !genuine || refusal.Is(err):
		c.complaints.Do(func() { c.logger.Warn("notice refused", "account", account.Name, "error", err) })
		return channels.AnswerRefused
	default:
		c.complaints.Do(func() { c.logger.Error("notice not recorded", "account", account.Name, "error", err) })
		return channels.AnswerTryAgain
	}
}
