package sandbox

import (
	"net/http"
	"slices"
	"time"
)

// pace is the channels' limits on refunds, and the calls that count against them.
type pace struct {
	enforced bool
	refused  int
	failures map[string][]time.Time // by account, in the last second
}

// EnforcePace has the channels answer with their rate limit when refunds come too fast: a second refund of one order within
// a minute at WeChat Pay or 3 seconds at Alipay, or any refund call at WeChat Pay after 6 have failed in a second.
// It is off at first, so that a test need not wait.
func (s *Sandbox) EnforcePace() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pace = pace{enforced: true, failures: map[string][]time.Time{}}
}

// TooFast counts the calls that EnforcePace has had refused.
func (s *Sandbox) TooFast() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pace.refused
}

func (c Call) isAboutRefund() bool { return c.Operation == OpRefund || c.Operation == OpQueryRefund }

func (s *Sandbox) refusesAsTooFast(call Call) bool {
	a, err := s.account(call.Account)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || !s.pace.enforced || !call.isAboutRefund() {
		return false
	}
	now, gap := s.config.Now(), 3*time.Second
	s.pace.failures[a.Name] = slices.DeleteFunc(s.pace.failures[a.Name], func(at time.Time) bool { return now.Sub(at) >= time.Second })
	if a.Kind == WeChat {
		gap = time.Minute
	}
	isNew := call.Operation == OpRefund && !slices.ContainsFunc(a.refunds, func(r *refund) bool { return r.RefundID == call.RefundID })
	tooFast := len(s.pace.failures[a.Name]) >= 6 ||
		isNew && slices.ContainsFunc(a.refunds, func(r *refund) bool { return r.OrderID == call.OrderID && now.Sub(r.AcceptedAt) < gap })
	if tooFast {
		s.pace.refused++
	}
	return tooFast
}

// countFailure counts only at WeChat Pay, since Alipay's refusals have the status 200.
func (s *Sandbox) countFailure(call Call, answer reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pace.enforced && call.isAboutRefund() && answer.status >= http.StatusBadRequest {
		s.pace.failures[call.Account] = append(s.pace.failures[call.Account], s.config.Now())
	}
}
