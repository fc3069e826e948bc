package table_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// find opens the first entry at the header that has a column "a".
func find(content []byte, options table.Options) (*table.Table, func(), error) {
	file, err := table.FromBytes("t", content, options)
	if err != nil {
		return nil, func() {}, err
	}
	found, err := file.Entries[0].Table(func(h table.Header) int { return min(h.Count("a"), 1) * len(h.Cells) })
	if found == nil && err == nil {
		err = file.Entries[0].NoHeader("has no header", "")
	}
	return found, func() { _ = file.Close() }, err
}

// scan gives what show makes of each row that is not blank, joined by spaces.
func scan(content []byte, options table.Options, show func(*table.Rows, *table.Column) string) (string, error) {
	found, release, err := find(content, options)
	defer release()
	if err != nil {
		return "", err
	}
	var shown []string
	column := found.Column("a")
	err = found.Scan(context.Background(), func(rows *table.Rows) error {
		for rows.Next() {
			if !rows.Blank() {
				rows.CheckShape()
				shown = append(shown, show(rows, column))
			}
		}
		return nil
	})
	return strings.Join(shown, " "), err
}

func showCells(rows *table.Rows, _ *table.Column) string {
	return fmt.Sprintf("%d:%s", rows.Line, strings.Join(rows.Keep().Cells, "|"))
}

// column makes a table of one column's cells.
func column(cells string) []byte {
	return []byte("a\tb\n" + strings.ReplaceAll(cells, "|", "\tx\n") + "\tx\n")
}

// expect takes a want that starts with ! as part of an error's text.
func expect(t *testing.T, got string, err error, want string) {
	t.Helper()
	if part, failure := strings.CutPrefix(want, "!"); failure {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %.200q, %v; want an error with %q", got, err, part)
		}
	} else if err != nil || got != want {
		t.Errorf("got %.200q, %v; want %q", got, err, want)
	}
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(content)
	_ = w.Close()
	return packed.Bytes()
}

func zipped(content []byte, names ...string) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range names {
		member, _ := w.Create(name)
		_, _ = member.Write(content)
	}
	_ = w.Close()
	return packed.Bytes()
}
