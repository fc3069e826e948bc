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
  reconctl init --config /etc/reconctl/reconctl.toml`,
		Flags:  []cli.Flag{configFlag()},
		Before: noArguments,
		Action: func(c *cli.Context) error {
			path := configPath(c)
			if err := config.WriteStarter(path); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists and was left as it is; name another file with --config", path)
			} else if err != nil {
				return err
			}
			flag := ""
			if path != config.DefaultFile {
				flag = " --config " + path
			}
			fmt.Fprintf(c.App.Writer, "Wrote %s, with the shop's token in api_token.\n"+
				"Add your accounts to it, or try those of `reconctl sandbox`. Then run `reconctl serve%s`.\n", path, flag)
			return nil
		},
	}
}
