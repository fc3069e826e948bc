package server

func (s *server) walletRoutes() []route { return nil }
