package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst moves a command's flags before its arguments, because the flag parser stops at the first
// argument and people write `statement inspect FILE --json`.
func flagsFirst(commands []*cli.Command, args []string) []string {
	var command *cli.Command
	rest := 1
	for ; rest < len(args); rest++ {
		i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(args[rest]) })
		if i < 0 {
			// A parent's own flags may stand before its subcommand.
			if command != nil && len(commands) > 0 && strings.HasPrefix(args[rest], "-") {
				if takesValue(command, strings.TrimLeft(args[rest], "-")) {
					rest++
				}
				continue
			}
			break
		}
		command, commands = commands[i], commands[i].Subcommands
	}
	if command == nil || len(commands) > 0 {
		return args
	}
	ordered, arguments := slices.Clone(args[:rest]), []string{"--"}
	for i := rest; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return slices.Concat(ordered, arguments, args[i+1:])
		case len(arg) < 2 || arg[0] != '-':
			arguments = append(arguments, arg)
		case !takesValue(command, strings.TrimLeft(arg, "-")):
			ordered = append(ordered, arg)
		case i+1 == len(args):
			return append(ordered, arg) // the parser names the flag that lacks its value
		default:
			ordered = append(ordered, arg, args[i+1])
			i++
		}
	}
	return append(ordered, arguments...)
}

// checkRepeats refuses a flag that is given twice and takes no list, because the flag parser would keep the last in silence.
func checkRepeats(commands []*cli.Command, args []string) error {
	command, seen := &cli.Command{Subcommands: commands}, map[string]bool{}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			command = cmp.Or(command.Command(args[i]), command)
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		flag := flagNamed(command, name)
		if flag == nil {
			continue // the parser names it
		}
		if !hasValue && takesValue(command, name) {
			i++
		}
		if list, ok := flag.(cli.DocGenerationSliceFlag); ok && list.IsSliceFlag() {
			continue
		}
		if name = flag.Names()[0]; seen[name] {
			return fmt.Errorf("--%s is given twice; give it once", name)
		}
		seen[name] = true
	}
	return nil
}

func flagNamed(command *cli.Command, name string) cli.Flag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func takesValue(command *cli.Command, name string) bool {
	documented, ok := flagNamed(command, name).(cli.DocGenerationFlag)
	return ok && documented.TakesValue()
}

// explainMisuse makes a wrong flag or subcommand a one-line error instead of a page of help.
func explainMisuse(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError, command.HideHelpCommand = usageError, true
		if command.Action == nil {
			command.Action = showHelp
		}
		explainMisuse(command.Subcommands)
	}
}

func usageError(c *cli.Context, err error, _ bool) error {
	return fmt.Errorf("%w; see `%s --help`", err, c.Command.HelpName)
}

func showHelp(c *cli.Context) error {
	if c.Args().Present() {
		return usageError(c, fmt.Errorf("there is no command %q", c.Args().First()), false)
	}
	if c.Command.Name == c.App.Name {
		return cli.ShowAppHelp(c)
	}
	return cli.ShowSubcommandHelp(c)
}

// onlyArgument returns the one argument that a command takes.
func onlyArgument(c *cli.Context) (string, error) {
	if c.NArg() != 1 {
		return "", usageError(c, fmt.Errorf("give one %s", c.Command.ArgsUsage), false)
	}
	return c.Args().First(), nil
}
