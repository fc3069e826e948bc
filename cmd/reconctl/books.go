package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func init() { commands = append(commands, booksCommand) }

func booksCommand() *cli.Command {
	flags := []cli.Flag{
		dateFlag(),
		&cli.StringFlag{Name: "from", Usage: "in place of --date, the first `DAY` that the files cover"},
		&cli.StringFlag{Name: "to", Usage: "the last `DAY` that they cover"},
	}
	for _, role := range runs.BookRoles() {
		flags = append(flags, &cli.StringSliceFlag{Name: flagOfRole(role), Usage: "a `FILE` or folder of the " + flagOfRole(role) + "; may be repeated"})
	}
	return &cli.Command{
		Name:  "books",
		Usage: "give the service the exports of your own order system",
		Subcommands: []*cli.Command{{
			Name: "import", Usage: "import a day's books, and have the day run", Before: noArguments, Action: importBooks,
			Description: `The files are read as by "reconctl reconcile", and take the place of all the earlier books of their days.
If one cannot be read, nothing changes. The service needs a [books] section: see "reconctl init --books files".

Examples:
  reconctl books import --date 2026-03-14 --orders orders.xlsx
  reconctl books import --from 2026-03-01 --to 2026-03-14 --orders exports/ --top-ups top-ups.csv`,
			Flags: financeFlags(append(flags, jsonFlag())...),
		}},
	}
}

func flagOfRole(role string) string { return strings.ReplaceAll(role, "_", "-") }

func importBooks(c *cli.Context) error {
	if !c.IsSet("orders") || c.IsSet("date") == (c.IsSet("from") && c.IsSet("to")) {
		return usageError(c, errors.New("give --orders, and either --date or both --from and --to"), false)
	}
	paths := map[string][]string{}
	for _, role := range runs.BookRoles() {
		for _, given := range c.StringSlice(flagOfRole(role)) {
			files, err := statements.List(given)
			if err != nil {
				return err
			}
			paths[role] = append(paths[role], files...)
		}
	}
	query := url.Values{"date": {c.String("date")}, "from": {c.String("from")}, "to": {c.String("to")}}
	return withClient(c, func(client api.Client) error {
		body, sender := io.Pipe()
		defer body.Close() //nolint:errcheck // it only ends the sending
		form := multipart.NewWriter(sender)
		go func() { sender.CloseWithError(sendBooks(form, paths)) }()
		answer, err := client.Open(c.Context, http.MethodPost, "/v1/books?"+query.Encode(), form.FormDataContentType(), body)
		if err != nil {
			return err
		}
		defer answer.Close() //nolint:errcheck // only read
		var receipt runs.BooksReceipt
		if err := json.NewDecoder(answer).Decode(&receipt); err != nil {
			return fmt.Errorf("read the answer: %w", err)
		}
		if c.Bool("json") {
			return printJSON(c, receipt)
		}
		printBooks(c, receipt.Books)
		if receipt.Repeated {
			fmt.Fprintln(c.App.Writer, say(c, "They were in use already, so nothing changed."))
		} else {
			fmt.Fprintln(c.App.Writer, say(c, "A running server will now reconcile them. Follow it with: reconctl runs show %s", receipt.To))
		}
		return nil
	})
}

func sendBooks(form *multipart.Writer, paths map[string][]string) error {
	for _, role := range runs.BookRoles() {
		for _, path := range paths[role] {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			part, err := form.CreateFormFile(role, filepath.Base(path))
			if err == nil {
				_, err = io.Copy(part, file)
			}
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
	}
	return form.Close()
}
