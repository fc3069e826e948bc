package wiring

import (
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	"github.com/reconctl/reconctl/internal/shop/limits"
	"github.com/reconctl/reconctl/internal/shop/redislink"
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
	s.Sales = flashsale.New(flashsale.Config{Pool: s.Pool, Machine: s.Machine, Redis: link, Now: s.Now, Registry: s.Registry})
	s.Limiter = limits.New(limits.Config{Settings: s.Settings.Limits, Pool: s.Pool, Redis: link, Now: s.Now, Registry: s.Registry})
	return nil
}
