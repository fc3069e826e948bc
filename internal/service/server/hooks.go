package server

import (
	"net/http"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/base/refusal"
)

var errNoHook = refusal.New(refusal.NotFound, "account_not_found", "no account of this name takes notices")

func (s *server) hookRoutes() []route {
	return []route{{
		method: http.MethodPost, path: "/hooks/{account}", urgency: essential, handle: s.takeNotice,
		summary: "Take a channel's own payment or refund notice, and answer in that channel's way.",
	}}
}

func (s *server) takeNotice(c *call) error {
	account, ok := s.Cashier.Find(s.inBooks(c.path("account")))
	if !ok {
		return errNoHook
	}
	body, err := readBody(c, channels.MaxNoticeBytes)
	if err != nil {
		return err
	}
	account.AnswerNotice(c, s.Cashier.TakeNotice(c, account, c.request.Header, body))
	return nil
}
