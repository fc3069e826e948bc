package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/service/api"
)

func init() { commands = append(commands, exportCommand) }

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:  "export",
		Usage: "write a day's books, with the bills and findings of its run",
		Description: `For a day that was run, these are the books as the run read them, with its bills, carry and findings.
For any other day they are the books as they stand now. Another system's books are written as they came.

Examples:
  reconctl export --date 2026-03-14
  reconctl export --date 2026-03-14 --format parquet --out warehouse/2026-03-14`,
		Flags: remoteFlags(dateFlag(),
			&cli.StringFlag{Name: "format", Value: "csv", Usage: "the books' `FORMAT`, csv or parquet"},
			&cli.StringFlag{Name: "out", Usage: "write into `FOLDER`", DefaultText: "export-DATE"}),
		Before: noArguments,
		Action: exportDay,
	}
}

func exportDay(c *cli.Context) error {
	date := c.String("date")
	if date == "" {
		return usageError(c, errors.New("give --date"), false)
	}
	return withClient(c, func(client api.Client) error {
		archive, err := client.Open(c.Context, http.MethodGet, "/v1/exports/"+url.PathEscape(date)+"?format="+url.QueryEscape(c.String("format")), "", nil)
		if err != nil {
			return err
		}
		defer archive.Close() //nolint:errcheck // only read
		written, err := nightly.WriteFolder(cmp.Or(c.String("out"), "export-"+date), func(add nightly.AddFile) error { return nightly.Unzip(archive, add) })
		for _, path := range written {
			fmt.Fprintln(c.App.Writer, "Wrote", path)
		}
		return err
	})
}
