package periods

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/reports/vouchers"
)

// Archive gives all that an auditor needs of a month. Each day is repeated from its own files, which lists its pairs and proves that they are enough.
func (c Calendar) Archive(ctx context.Context, month Month, language reports.Language, add nightly.AddFile) error {
	if _, err := c.Runs.Result(ctx, month.First(), month.Last()); err != nil {
		return err
	}
	status, err := c.Status(ctx, month)
	if err != nil {
		return err
	}
	booked, err := c.Vouchers(ctx, month.First(), month.Last())
	if err != nil {
		return err
	}
	var sums, script, outcomes strings.Builder
	summed := func(name string, fill func(io.Writer) error) error {
		hash := sha256.New()
		err := add(name, func(w io.Writer) error { return fill(io.MultiWriter(w, hash)) })
		fmt.Fprintf(&sums, "%x  %s\n", hash.Sum(nil), name)
		return err
	}
	script.WriteString(scriptHead)
	for day := month.First(); day <= min(month.Last(), c.today()); day++ {
		err := inTemporaryFolder(func(folder string) error {
			repeated, err := c.repeat(ctx, day, folder, language)
			if err != nil || repeated == nil {
				return err
			}
			fmt.Fprintf(&script, "(cd days/%s && %s)\n", day, repeated.command)
			fmt.Fprintf(&outcomes, "%s  %s\n", day, repeated.outcome)
			return addFolder(folder, "days/"+day.String()+"/", summed)
		})
		if err != nil {
			return err
		}
	}
	var notes []string
	for _, file := range []struct {
		name string
		fill func(io.Writer) error
	}{
		{"report.xlsx", func(w io.Writer) error { return c.Workbook(ctx, w, month.First(), month.Last(), language) }},
		{"vouchers.csv", func(w io.Writer) (err error) {
			notes, err = vouchers.Write(w, booked.Journal, vouchers.Options{Chart: booked.Chart, Language: language})
			return err
		}},
		{"ticket-history.csv", func(w io.Writer) error { return c.TicketHistory(ctx, w, month.First(), month.Last()) }},
		{"period.json", func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(status)
		}},
		{"repeat.sh", func(w io.Writer) error { _, err := io.WriteString(w, script.String()); return err }},
		{"README.txt", func(w io.Writer) error {
			_, err := io.WriteString(w, text.ArchiveReadme.In(text.Language(language), month, status.State(language), outcomes.String(), strings.Join(notes, "\n")))
			return err
		}},
	} {
		if err := summed(file.name, file.fill); err != nil {
			return err
		}
	}
	return add("SHA256SUMS", func(w io.Writer) error { _, err := io.WriteString(w, sums.String()); return err })
}

const scriptHead = `#!/bin/sh
# Runs each day again from the files in its folder, and writes what it finds to findings-again.csv there.
set -e
cd "$(dirname "$0")"
`

func inTemporaryFolder(work func(folder string) error) error {
	folder, err := os.MkdirTemp("", "reconctl-archive-")
	if err != nil {
		return err
	}
	return errors.Join(work(folder), os.RemoveAll(folder))
}

func addFolder(folder, prefix string, add nightly.AddFile) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return add(prefix+name, func(w io.Writer) error {
			file, err := os.Open(filepath.Join(folder, name))
			if err != nil {
				return err
			}
			_, err = io.Copy(w, file)
			return errors.Join(err, file.Close())
		})
	})
}
