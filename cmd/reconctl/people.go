package main

import (
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/console"
	"github.com/reconctl/reconctl/internal/service/database"
)

func init() { commands = append(commands, peopleCommand) }

func peopleCommand() *cli.Command {
	return &cli.Command{
		Name:  "people",
		Usage: "add and revoke finance staff",
		Description: `These commands open the database itself, so run them on the server's machine. No token can issue another,
or an approver could be their own second person.

Examples:
  reconctl people add lina --role operate
  reconctl people revoke lina`,
		Subcommands: []*cli.Command{{
			Name: "add", Usage: "add a person, and print their link to the console and their token", ArgsUsage: "NAME",
			Description: `The role view reads. The role operate also works tickets and sets a brake. The role approve also approves,
rejects and releases a brake. If the person has a login on this machine, use that name.

Examples:
  reconctl people add lina --role operate`,
			Flags:  settingsFlags(&cli.StringFlag{Name: "role", Usage: "view, operate or approve", Value: string(staff.View)}),
			Action: addPerson,
		}, {
			Name: "link", Usage: "print a new link at which a person sets their password", ArgsUsage: "NAME", Flags: settingsFlags(), Action: linkPerson,
			Description: "For a person who has forgotten their password, or never set one.\n\nExamples:\n  reconctl people link lina",
		}, {
			Name: "list", Usage: "list every token that was issued", Flags: settingsFlags(jsonFlag()), Before: noArguments, Action: listPeople,
			Description: "Examples:\n  reconctl people list",
		}, {
			Name: "revoke", Usage: "end a person's token and their sessions at once", ArgsUsage: "NAME", Flags: settingsFlags(), Action: revokePerson,
			Description: "Examples:\n  reconctl people revoke lina",
		}},
	}
}

func addPerson(c *cli.Context) error {
	name, err := onlyArgument(c)
	if err != nil {
		return err
	}
	return withCurrentDatabase(c, func(settings *config.Config, db *database.Database) error {
		token, err := staff.Add(c.Context, db.Pool, staff.Person{Name: name, Role: staff.Role(c.String("role"))}, staff.Local().Name, time.Now())
		if err != nil {
			return err
		}
		// Only the token goes to standard output, where a script takes it.
		if err := printLink(c, c.App.ErrWriter, settings, db, name); err != nil {
			return err
		}
		fmt.Fprintf(c.App.ErrWriter, "This is the token of %s, who may %s. It cannot be shown again.\n", name, c.String("role"))
		_, err = fmt.Fprintln(c.App.Writer, token)
		return err
	})
}

func linkPerson(c *cli.Context) error {
	name, err := onlyArgument(c)
	if err != nil {
		return err
	}
	return withCurrentDatabase(c, func(settings *config.Config, db *database.Database) error {
		return printLink(c, c.App.Writer, settings, db, name)
	})
}

func printLink(c *cli.Context, w io.Writer, settings *config.Config, db *database.Database, name string) error {
	code, err := staff.Invite(c.Context, db.Pool, name, time.Now())
	if err != nil {
		return err
	}
	fmt.Fprintf(c.App.ErrWriter, "%s sets a password for the console at this link. It works once, within %.0f hours.\n", name, staff.InvitationLife.Hours())
	_, err = fmt.Fprintln(w, settings.BrowserURL()+console.InvitationPath(code))
	return err
}

func listPeople(c *cli.Context) error {
	return withCurrentDatabase(c, func(_ *config.Config, db *database.Database) error {
		grants, err := staff.List(c.Context, db.Pool)
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c, grants)
		}
		rows := [][]string{{"Name", "Role", "Issued", "By", "Revoked", "By"}}
		for _, g := range grants {
			rows = append(rows, []string{g.Name, string(g.Role), localTime(g.CreatedAt), g.CreatedBy, localTime(g.RevokedAt), g.RevokedBy})
		}
		printRows(c, rows)
		return nil
	})
}

func revokePerson(c *cli.Context) error {
	name, err := onlyArgument(c)
	if err != nil {
		return err
	}
	return withCurrentDatabase(c, func(_ *config.Config, db *database.Database) error {
		if err := staff.Revoke(c.Context, db.Pool, name, staff.Local().Name, time.Now()); err != nil {
			return err
		}
		fmt.Fprintf(c.App.Writer, "The token of %s is revoked.\n", name)
		return nil
	})
}
