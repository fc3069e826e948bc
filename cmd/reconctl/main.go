// Command reconctl reconciles a merchant's orders, stock and payment statements, from files or as a service.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // the business zone must load on a machine with no zone database

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/version"
)

// commands makes each top-level command. A command's file adds itself.
var commands []func() *cli.Command

func main() {
	stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it, so that the command outlives its terminal
		stops = append(stops, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stops...)
	status := run(ctx, os.Args, os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

// run returns the exit status: 0, 1 for an error, or the one that a command chose with cli.Exit.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	app := newApp(stdout, stderr)
	err := checkRepeats(app.Commands, args[1:])
	if err == nil {
		err = app.RunContext(ctx, flagsFirst(app.Commands, args))
	}
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		fmt.Fprintln(stderr, "reconctl:", err)
	}
	if chosen, ok := errors.AsType[cli.ExitCoder](err); ok {
		return chosen.ExitCode()
	}
	return 1
}

func newApp(stdout, stderr io.Writer) *cli.App {
	app := &cli.App{
		Name:                      "reconctl",
		Usage:                     "reconcile orders, stock and payment statements",
		Version:                   version.String(),
		Writer:                    stdout,
		ErrWriter:                 stderr,
		DisableSliceFlagSeparator: true, // a file's name may hold a comma
		HideHelpCommand:           true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
		Action:                    showHelp,
	}
	for _, command := range commands {
		app.Commands = append(app.Commands, command())
	}
	slices.SortFunc(app.Commands, func(a, b *cli.Command) int { return strings.Compare(a.Name, b.Name) })
	explainMisuse(app.Commands)
	rewordErrors(app.Commands)
	return app
}
