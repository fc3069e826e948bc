package main

import (
	"cmp"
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
  sudo reconctl init --system`,
		Flags: []cli.Flag{configFlag(), &cli.StringFlag{
			Name: "books", Value: string(config.BooksOwn), Usage: "the books' `SOURCE`: service, or, for your own order system, files or sql",
		}, &cli.BoolFlag{Name: "system", Usage: "write " + config.SystemFile + ", for the systemd unit"}},
		Before: noArguments,
		Action: writeStarter,
	}
}

func writeStarter(c *cli.Context) error {
	path, source := cmp.Or(c.String("config"), config.DefaultFile), config.BooksSource(c.String("books"))
	write, start := config.WriteStarter, "reconctl serve"
	switch {
	case c.Bool("system") && c.IsSet("config"):
		return usageError(c, errors.New("--system writes "+config.SystemFile+"; leave out --config and RECONCTL_CONFIG"), false)
	case c.Bool("system"):
		path, write, start = config.SystemFile, config.WriteSystemStarter, "systemctl enable --now reconctl"
	case path != config.DefaultFile:
		start += " --config " + path
	}
	switch err := write(path, source); {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s exists and was left as it is; name another file with --config", path)
	case c.Bool("system") && (errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)):
		return fmt.Errorf("%w; --system needs root, and the folder that the package makes", err)
	case err != nil:
		return err
	}
	next := map[config.BooksSource]string{
		config.BooksOwn:   "Add your accounts to it, or try those of `reconctl sandbox`.",
		config.BooksFiles: "Remove the accounts that you do not have. Exports and bills go into the folder inbox.",
		config.BooksSQL:   "Set BOOKS_URL, fit the query to your tables, and check both with `reconctl doctor`.",
	}[source]
	fmt.Fprintf(c.App.Writer, "Wrote %s, with the shop's token in api_token.\n%s Then run `%s`.\n", path, next, start)
	return nil
}
