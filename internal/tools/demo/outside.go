package demo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// importAMonth brings a shop's exports and bills morning by morning. It leaves the last day's Alipay bills for the visitor.
func (s *stage) importAMonth(ctx context.Context) error {
	days, err := fixtures.Generate(ctx, s.Folder, fixtures.Options{Shape: fixtures.Items, First: s.day, Days: s.Days, Orders: 300, Faults: 2, Settlement: true})
	if err != nil {
		return err
	}
	if err := s.server.Runs.CheckDatabase(ctx); err != nil {
		return err
	}
	for i, day := range days {
		left := len(days) - 1 - i
		s.day = s.day.AddDate(0, 0, 1)
		s.skipTo(9, 30)
		if err := s.importDay(ctx, day, left == 0); err != nil {
			return fmt.Errorf("import %s: %w", day.Path, err)
		}
		if err := s.endMorning(ctx, left); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) importDay(ctx context.Context, day fixtures.Folder, holdBack bool) error {
	s.heldBack = filepath.Join(day.Path, "statements")
	bills, err := os.ReadDir(s.heldBack)
	if err != nil {
		return err
	}
	for _, bill := range bills {
		if holdBack && strings.Contains(bill.Name(), "alipay") {
			continue
		}
		content, err := os.ReadFile(filepath.Join(s.heldBack, bill.Name()))
		if err == nil {
			_, err = s.server.Runs.Import(ctx, runs.Import{Name: bill.Name(), Content: bytes.NewReader(content), Day: reconcile.DayOf(day.First), Author: clerk.Name})
		}
		if err != nil {
			return err
		}
	}
	delivery := &runs.Delivery{From: reconcile.DayOf(day.First), To: reconcile.DayOf(day.First), Author: clerk.Name}
	for _, table := range []struct{ role, name string }{{reconcile.RoleOrders, "orders.csv"}, {reconcile.RoleTopUps, "top-ups.csv"}} {
		content, err := os.ReadFile(filepath.Join(day.Path, table.name))
		if err == nil {
			err = delivery.Add(table.role, table.name, bytes.NewReader(content))
		}
		if err != nil {
			return err
		}
	}
	_, err = s.server.Runs.ImportBooks(ctx, delivery)
	return err
}
