package server

func (s *server) saleRoutes() []route { return nil }
