package service

func (s *Service) addRuns() error { return nil }
