package nightly

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// One search reads at most MostSearchedDays, and stops at mostLines.
const (
	MostSearchedDays = 31
	mostLines        = 50
)

// Excerpt is the lines of one file, or one sheet of it, that hold some id.
type Excerpt struct {
	Day    reconcile.Day
	Name   string
	Header []string // none if the file is no table; each line then has one cell
	Lines  []table.Line
}

// FindLines looks for ids in the bills and exports that count on some days, newest day first. More says that it stopped early.
func (f Files) FindLines(ctx context.Context, ids []string, from, to reconcile.Day) (found []Excerpt, more bool, _ error) {
	if to < from || to-from >= MostSearchedDays {
		return nil, false, refusal.ErrInvalidField.With("must be 1 to %d days", MostSearchedDays).At("to")
	}
	days, err := f.Runs.List(ctx, to+1, int(to-from)+1)
	if err != nil {
		return nil, false, err
	}
	search, read := &lineSearch{ids: ids}, map[string]bool{}
	look := func(day reconcile.Day, name, hash string, open func() (io.Reader, error)) {
		if err == nil && day >= from && name != "" && !read[hash] && search.count < mostLines {
			read[hash] = true
			err = search.file(ctx, day, name, copyOf(open))
		}
	}
	for _, day := range days {
		for _, export := range day.Books {
			look(day.Day, export.Name, export.SHA256, func() (io.Reader, error) { return f.Runs.OpenExport(ctx, export) })
		}
		for _, bill := range day.Bills {
			look(day.Day, bill.Name, bill.SHA256, func() (io.Reader, error) { return f.Runs.OpenBill(ctx, bill) })
		}
	}
	return search.found, search.count >= mostLines, err
}

type lineSearch struct {
	ids   []string
	found []Excerpt
	count int
}

// file goes through a temporary copy, since a day's bill may be far larger than the memory that a page should take.
func (s *lineSearch) file(ctx context.Context, day reconcile.Day, name string, fill func(io.Writer) error) (err error) {
	copied, err := os.CreateTemp("", "reconctl-*"+filepath.Ext(name))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.Remove(copied.Name())) }()
	if err := errors.Join(fill(copied), copied.Close()); err != nil {
		return err
	}
	file, err := table.Open(copied.Name(), table.Options{})
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	for _, entry := range file.Entries {
		if !entry.IsText() {
			continue
		}
		excerpt := Excerpt{Day: day, Name: name + strings.TrimPrefix(entry.Name, file.Name)}
		if err := s.entry(ctx, entry, &excerpt); err != nil {
			return err
		}
		if excerpt.Lines != nil {
			s.found = append(s.found, excerpt)
		}
	}
	return nil
}

func (s *lineSearch) entry(ctx context.Context, entry *table.Entry, into *Excerpt) error {
	keep := func(line table.Line) { into.Lines, s.count = append(into.Lines, line), s.count+1 }
	t, err := entry.Table(likeHeader)
	if err != nil || t == nil {
		return s.text(entry, keep)
	}
	into.Header = t.Header.Cells
	return t.Scan(ctx, func(rows *table.Rows) error {
		for s.count < mostLines && rows.Next() {
			for i := range rows.Len() {
				if s.isIn(rows.Raw(i)) {
					keep(rows.Keep())
					break
				}
			}
			rows.Excuse()
		}
		return nil
	})
}

func (s *lineSearch) text(entry *table.Entry, keep func(table.Line)) error {
	text, err := entry.Text()
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, table.MaxLine)
	for number := 1; s.count < mostLines && lines.Scan(); number++ {
		if s.isIn(lines.Bytes()) {
			keep(table.Line{Number: number, Cells: []string{lines.Text()}})
		}
	}
	return cmp.Or(lines.Err(), text.Close())
}

// likeHeader scores a row by its names. One with a number in it is data.
func likeHeader(header table.Header) (score int) {
	for _, key := range header.Keys {
		if key != "" && strings.Trim(key, "0123456789") == "" {
			return 0
		} else if key != "" {
			score++
		}
	}
	return score - 2
}

// isIn does not take SO12 for a part of SO123.
func (s *lineSearch) isIn(text []byte) bool {
	joins := func(at int) bool {
		return at >= 0 && at < len(text) && ('0' <= text[at] && text[at] <= '9' || 'a' <= text[at]|0x20 && text[at]|0x20 <= 'z')
	}
	return slices.ContainsFunc(s.ids, func(id string) bool {
		for from := 0; id != ""; {
			at := bytes.Index(text[from:], []byte(id))
			if at < 0 {
				break
			}
			if at += from; !joins(at-1) && !joins(at+len(id)) {
				return true
			}
			from = at + 1
		}
		return false
	})
}
