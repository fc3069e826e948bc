package service

func (s *Service) addAuditor() error { return nil }
