package main

import (
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/tools/demo"
	"github.com/reconctl/reconctl/reports"
)

func init() { commands = append(commands, demoCommand) }

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "run a day of trade and its night on this machine, and tell what happens",
		Description: `Starts a throwaway PostgreSQL, the sandbox and the order service, plays a day with lost notices, a lost race and
planted faults, runs the night, writes its files and stops. It calls nothing outside this machine.
With --serve it plays a month instead, and leaves the web console running until Ctrl-C.

Examples:
  reconctl demo
  reconctl demo --out trial --lang zh
  reconctl demo --serve
  reconctl demo --serve --books files`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "out", Value: "demo", Usage: "write the workbook, books and bills into `FOLDER`"},
			&cli.BoolFlag{Name: "serve", Usage: "play a month, and leave the console running"},
			&cli.StringFlag{Name: "books", Value: string(config.BooksOwn), Usage: "whose `BOOKS` are served: service, or files for a shop's exports"},
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:0", Usage: "the `ADDRESS` to serve on", DefaultText: "a free port on this machine"},
			langFlag("from the locale"),
		},
		Before: noArguments,
		Action: func(c *cli.Context) error {
			language, err := reports.ParseLanguage(c.String("lang"))
			if err != nil {
				return err
			}
			books := config.BooksSource(c.String("books"))
			if books != config.BooksOwn && books != config.BooksFiles {
				return usageError(c, errors.New("--books must be service or files"), false)
			}
			outside := books == config.BooksFiles
			return demo.Run(c.Context, demo.Options{
				Out: c.App.Writer, Folder: c.String("out"), Language: language, Now: time.Now,
				Serve: c.Bool("serve") || outside, OutsideBooks: outside, Days: 30, Listen: c.String("listen"),
			})
		},
	}
}
