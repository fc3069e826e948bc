package server

import (
	"net/http"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/base/refusal"
)

var errNoHook = refusal.New(refusal.NotFound, "account_not_found", "no account of this name takes notices")

func (s *server) hookRoutes() []route {
	return []route{{
		method: http.MethodPost, path: "/hooks/{account}", urgency: settlement, handle: s.takeNotice,
		summary: "Take a channel's own payment or refund notice, and answer in that channel's way.",
	}}
}

// takeNotice acknowledges a notice only after its commit. After any other answer the channel sends it again.
func (s *server) takeNotice(c *call) error {
	account, ok := s.Cashier.Find(s.inBooks(c.path("account")))
	if !ok {
		return errNoHook
	}
	body, err := readBody(c, channels.MaxNoticeBytes)
	if err != nil {
		return err
	}
	notice, err := account.ReadNotice(c.request.Header, body)
	genuine := err == nil
	if genuine {
		err = s.Cashier.TakeNotice(c, account, notice)
	}
	switch {
	case err == nil:
		account.AnswerNotice(c, channels.AnswerAccepted)
	case !genuine || refusal.Is(err):
		s.complaints.Do(func() { s.Logger.Warn("notice refused", "account", account.Name, "error", err) })
		account.AnswerNotice(c, channels.AnswerRefused)
	default:
		s.complain("POST /hooks/"+account.Name, err)
		account.AnswerNotice(c, channels.AnswerTryAgain)
	}
	return nil
}
