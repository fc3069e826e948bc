package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/base/atomicfile"
	"github.com/reconctl/reconctl/internal/service/api"
)

func init() { commands = append(commands, exportCommand) }

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:  "export",
		Usage: "write a day's books, with the bills and findings of its run, or a month's archive for the auditor",
		Description: `For a day that was run, these are the books as the run read them, with its bills, carry and findings.
For any other day they are the books as they stand now. Another system's books are written as they came.

Examples:
  reconctl export --date 2026-03-14
  reconctl export --date 2026-03-14 --format parquet --out warehouse/2026-03-14
  reconctl export --month 2026-03 --out march.zip`,
		Flags: remoteFlags(dateFlag(),
			&cli.StringFlag{Name: "month", Usage: "write the auditor's archive of `MONTH`, such as 2026-03"},
			langFlag("the server's"),
			&cli.StringFlag{Name: "format", Value: "csv", Usage: "the books' `FORMAT`, csv or parquet"},
			&cli.StringFlag{Name: "out", Usage: "write into `FOLDER`, or as one file if the name ends in .zip", DefaultText: "export-DATE"}),
		Before: noArguments,
		Action: export,
	}
}

func export(c *cli.Context) error {
	date, month := c.String("date"), c.String("month")
	path := "/v1/exports/" + url.PathEscape(date) + "?format=" + url.QueryEscape(c.String("format"))
	switch {
	case (date == "") == (month == ""):
		return usageError(c, errors.New("give either --date or --month"), false)
	case month != "" && c.IsSet("format"):
		return usageError(c, errors.New("a month's archive holds its books as CSV; leave out --format"), false)
	case month != "":
		path = "/v1/periods/" + url.PathEscape(month) + "/archive?lang=" + url.QueryEscape(c.String("lang"))
	}
	out := cmp.Or(c.String("out"), "export-"+date+month)
	return withClient(c, func(client api.Client) error {
		archive, err := client.Open(c.Context, http.MethodGet, path, "", nil)
		if err != nil {
			return err
		}
		defer archive.Close() //nolint:errcheck // only read
		files, written := func(add nightly.AddFile) error { return nightly.Unzip(archive, add) }, []string{out}
		if strings.EqualFold(filepath.Ext(out), ".zip") { // packed again, so that one that was cut short is never kept
			if err = atomicfile.Write(out, func(w io.Writer) error { return nightly.Zip(w, time.Now(), func() {}, files) }); err != nil {
				return err
			}
		} else {
			written, err = nightly.WriteFolder(out, files)
		}
		for _, path := range written {
			fmt.Fprintln(c.App.Writer, say(c, "Wrote %s", path))
		}
		return err
	})
}
