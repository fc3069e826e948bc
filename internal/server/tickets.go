package server

func (s *server) deskRoutes() []route { return nil }
