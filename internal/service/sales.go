package service

func (s *Service) addSales() error { return nil }
