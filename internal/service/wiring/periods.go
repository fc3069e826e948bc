package wiring

import (
	"fmt"

	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/reconcile/files"
	"github.com/reconctl/reconctl/reports/vouchers"
)

func (s *Service) addPeriods() error {
	chart, err := vouchers.LoadChart(s.Settings.Accounting.Chart)
	if err != nil {
		return fmt.Errorf("accounting.chart: %w", err)
	}
	books := s.Settings.Books
	s.Files.Company = s.Settings.Accounting.Company
	s.Calendar = periods.Calendar{Files: s.Files, Chart: chart, Repeat: files.Job{
		Engine: s.runOptions().Rules, Encoding: books.Encoding, Decimal: books.Decimal, DateOrder: books.DateOrder,
	}}
	return nil
}
