package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/formats/books"
)

func init() { commands = append(commands, mappingCommand) }

func mappingCommand() *cli.Command {
	var flags []cli.Flag
	for _, kind := range books.Kinds {
		flags = append(flags, &cli.StringFlag{Name: kind.Flag(), Usage: fmt.Sprintf("the export of %s, a `FILE`", kind.Flag())})
	}
	flags = append(flags, &cli.StringFlag{Name: "mapping", Usage: "start from the mapping in `FILE`"}, encodingFlag())
	return &cli.Command{
		Name:  "mapping",
		Usage: "write a first mapping for exports whose columns or words are not recognised",
		Description: `Prints TOML with what is recognised filled in. Complete the lines marked NEEDED, look at those marked CHECK,
and give the file to reconcile with --mapping. Once the status column is named, a second pass lists its words.

Examples:
  reconctl mapping --orders orders.xlsx --refunds refunds.csv > shop.toml
  reconctl mapping --orders orders.xlsx --mapping shop.toml > shop-2.toml`,
		Flags:  flags,
		Action: draftMapping,
	}
}

func draftMapping(c *cli.Context) error {
	mapping, err := books.LoadMapping(c.String("mapping"))
	if err != nil {
		return err
	}
	var sections []string
	for _, kind := range books.Kinds {
		if path := c.String(kind.Flag()); path != "" {
			section, err := books.Draft(c.Context, kind, path, mapping, tableOptions(c, nil))
			if err != nil {
				return err
			}
			sections = append(sections, section)
		}
	}
	if len(sections) == 0 || c.NArg() > 0 {
		return errors.New("name each export with --orders, --top-ups, --items, --refunds or --stock")
	}
	_, err = fmt.Fprint(c.App.Writer, strings.Join(sections, "\n"))
	return err
}
