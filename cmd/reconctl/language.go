package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reports"
)

// configuredLanguage is the key under which the app keeps the language of the configuration that a command loaded.
const configuredLanguage = "language"

func langFlag(fallback string) cli.Flag {
	return &cli.StringFlag{Name: "lang", Usage: "the `LANGUAGE`, en or zh", DefaultText: fallback, Action: func(_ *cli.Context, name string) error {
		_, err := reports.ParseLanguage(name)
		return err
	}}
}

// financeFlags are remoteFlags for a command that finance staff use, and that speaks their language.
func financeFlags(own ...cli.Flag) []cli.Flag {
	return remoteFlags(append(own, langFlag("from the configuration or the locale"))...)
}

// languageOf takes --lang, and else Chinese if the configuration or the locale asks for it.
func languageOf(c *cli.Context) text.Language {
	if !c.IsSet("lang") && c.App.Metadata[configuredLanguage] == string(text.Chinese) {
		return text.Chinese
	}
	language, _ := reports.ParseLanguage(c.String("lang")) // the flag has checked it
	return text.Language(language)
}

func say(c *cli.Context, english string, args ...any) string {
	return languageOf(c).Say(english, args...)
}

func headings(c *cli.Context, english ...string) []string {
	for i := range english {
		english[i] = languageOf(c).Say(english[i])
	}
	return english
}

// term gives a code's Chinese name. In English the code stands, since it is what flags take.
func term[Code ~string](c *cli.Context, terms text.Terms, code Code) string {
	if languageOf(c) != text.Chinese {
		return string(code)
	}
	return terms.In(text.Chinese, string(code))
}

// rewordErrors has the commands that take --lang give their errors in that language.
func rewordErrors(commands []*cli.Command) {
	for _, command := range commands {
		rewordErrors(command.Subcommands)
		for _, flag := range command.Flags {
			if flag.Names()[0] == "lang" {
				command.Before, command.Action = rewording(command.Before), rewording(command.Action)
			}
		}
	}
}

func rewording(step func(*cli.Context) error) func(*cli.Context) error {
	if step == nil {
		return nil
	}
	return func(c *cli.Context) error {
		err := step(c) // first, since it loads the configuration, which may name the language
		return reworded(languageOf(c), err)
	}
}

func reworded(language text.Language, err error) error {
	if err == nil || language != text.Chinese {
		return err
	}
	status := 1
	if chosen, ok := errors.AsType[cli.ExitCoder](err); ok {
		status = chosen.ExitCode()
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return cli.Exit(text.Bracketed.In(language, language.Reword(problem.Detail), problem.Code), status)
	}
	return cli.Exit(language.Reword(err.Error()), status)
}
