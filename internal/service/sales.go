package service

import (
	"github.com/reconctl/reconctl/internal/limits"
	"github.com/reconctl/reconctl/internal/redislink"
	"github.com/reconctl/reconctl/internal/sales"
)

func (s *Service) addSales() (err error) {
	var link *redislink.Link
	// A command's shell may lack the variable that holds the URL. A server does not start without it.
	if url := s.Settings.RedisURL.Reveal(); url != "" {
		if link, err = redislink.Open(url, s.Logger, s.Registry); err != nil {
			return err
		}
		s.closers = append(s.closers, link.Close)
	}
	s.Sales = sales.New(sales.Config{Pool: s.Pool, Machine: s.Machine, Redis: link, Now: s.Now, Registry: s.Registry})
	s.Limiter = limits.New(limits.Config{Settings: s.Settings.Limits, Pool: s.Pool, Redis: link, Now: s.Now, Registry: s.Registry})
	return nil
}
