package server

func (s *server) limitRoutes() []route { return nil }

// admit lets a request in, or sheds it. The caller calls done when the request is over.
func (s *server) admit(*call, urgency) (done func(), err error) { return func() {}, nil }
