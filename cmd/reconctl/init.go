package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/config"
)

func init() { commands = append(commands, initCommand) }

func initCommand() *cli.Command {
	return &cli.Command{
		Name:  "init",
		Usage: "write a commented configuration for the service",
		Description: `The file gets a random API token, and "reconctl serve" starts from it as it is.
An existing file is never overwritten.

Examples:
  reconctl init
  reconctl init --books files
  reconctl init --config /etc/reconctl/reconctl.toml`,
		Flags: []cli.Flag{configFlag(), &cli.StringFlag{
			Name: "books", Value: string(config.BooksOwn), Usage: "the books' `SOURCE`: service, or, for your own order system, files or sql",
		}},
		Before: noArguments,
		Action: func(c *cli.Context) error {
			path, source := configPath(c), config.BooksSource(c.String("books"))
			if err := config.WriteStarter(path, source); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists and was left as it is; name another file with --config", path)
			} else if err != nil {
				return err
			}
			flag := ""
			if path != config.DefaultFile {
				flag = " --config " + path
			}
			next := map[config.BooksSource]string{
				config.BooksOwn:   "Add your accounts to it, or try those of `reconctl sandbox`.",
				config.BooksFiles: "Remove the accounts that you do not have. Exports and bills go into the folder inbox.",
				config.BooksSQL:   "Set BOOKS_URL, fit the query to your tables, and check both with `reconctl doctor`.",
			}[source]
			fmt.Fprintf(c.App.Writer, "Wrote %s, with the shop's token in api_token.\n%s Then run `reconctl serve%s`.\n", path, next, flag)
			return nil
		},
	}
}
