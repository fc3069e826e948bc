package service

func (s *Service) addDesk() error { return nil }
