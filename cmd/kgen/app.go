package main

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kgen/internal/diag"
)

func newApp(c *console) *cli.App {
	cli.HelpPrinter, cli.FlagStringer = printHelp, describeFlag
	app := &cli.App{
		Name:  "kgen",
		Usage: "build kustomize trees, letting overlays change a generator's config before it runs",
		Description: `Examples:
  kgen build --enable-alpha-plugins overlays/prod
  kgen plan --format tree overlays/prod
  kgen diff --keyless --ref main ./...`,
		Commands: []*cli.Command{
			buildCommand(c), resolveCommand(c), prepareCommand(c), execCommand(c),
			planCommand(c), explainCommand(c), listCommand(c), checkCommand(c), diffCommand(c),
			editCommand(c), versionCommand(c), completionCommand(c),
		},
		Writer:                    c,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // run decides the status
		OnUsageError:              onUsageError,
		Action: func(cmd *cli.Context) error {
			if cmd.NArg() == 0 {
				return cli.ShowAppHelp(cmd)
			}
			return unknownCommand(cmd.App, cmd.Args().First())
		},
	}
	for _, command := range app.Commands {
		command.OnUsageError = onUsageError
		command.HideHelpCommand = true // or a directory named help could not be built
	}
	return app
}

func runApp(ctx context.Context, c *console, args []string) (err error) {
	defer diag.Recover(diag.Pos{}, &err)
	app := newApp(c)
	if len(args) > 1 && args[1] == "--stack-trace" { // kustomize's one global flag
		args = slices.Delete(args, 1, 2)
		c.showsStacks = true
	}
	if len(args) > 1 && args[1] == "--version" {
		args = []string{args[0], "version"}
	}
	if len(args) > 2 && args[1] == "help" && app.Command(args[2]) == nil {
		return unknownCommand(app, args[2])
	}
	if len(args) > 1 {
		if command := app.Command(args[1]); command != nil && !command.SkipFlagParsing {
			own := args[2:]
			if command.Name == "check" && inPreCommit() {
				own = protectFileNames(own)
			}
			args = slices.Concat(args[:2], flagsFirst(command, own))
		}
	}
	return app.RunContext(ctx, args)
}

func unknownCommand(app *cli.App, name string) error {
	var names []string
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	return exitError{exitUsage, diag.Errorf(diag.Pos{}, "unknown command %q", name).WithHint("%s", diag.Choose(name, names))}
}

func onUsageError(cmd *cli.Context, err error, _ bool) error {
	problem := diag.At(diag.Pos{}, err).WithHint("see %s --help", cmd.Command.HelpName)
	if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		problem.Message = "unknown flag " + dashed(name)
		var names []string
		for _, flag := range cmd.Command.VisibleFlags() {
			names = append(names, flag.Names()[0])
		}
		if closest := diag.Closest(name, names); closest != "" {
			problem = problem.WithHint("did you mean %s?", dashed(closest))
		}
	}
	return exitError{exitUsage, problem}
}

func dashed(flag string) string {
	if len(flag) == 1 {
		return "-" + flag
	}
	return "--" + flag
}

// flagsFirst lets flags stand after arguments, as in kustomize: urfave/cli stops at the first
// argument. It also spells each flag by its long name, since urfave/cli refuses a mix of the two.
func flagsFirst(command *cli.Command, args []string) []string {
	var flags, rest []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			rest = append(rest, args[i:]...)
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			rest = append(rest, arg)
			continue
		}
		name, value, joined := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
		flag := findFlag(command, name)
		if short := findFlag(command, arg[1:2]); flag == nil && short != nil { // -oFILE
			flag, value, joined = short, arg[2:], true
		}
		switch {
		case name == "h" || name == "help":
			return []string{"--help"}
		case flag == nil:
			return []string{arg}
		case joined:
		case !flag.(cli.DocGenerationFlag).TakesValue():
			value = "true"
		case i+1 == len(args):
			return []string{arg}
		default:
			i++
			value = args[i]
		}
		flags = append(flags, "--"+flag.Names()[0]+"="+value)
	}
	return slices.Concat(flags, []string{"--"}, rest)
}

func findFlag(command *cli.Command, name string) cli.Flag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

// arguments returns a command's arguments, without the -- that may stand among them.
func arguments(cmd *cli.Context) []string {
	args := cmd.Args().Slice()
	if i := slices.Index(args, "--"); i >= 0 {
		return slices.Delete(args, i, i+1)
	}
	return args
}

// argumentsOr is arguments for a command that has a default.
func argumentsOr(cmd *cli.Context, fallback string) []string {
	if args := arguments(cmd); len(args) > 0 {
		return args
	}
	return []string{fallback}
}

// oneDirectory returns a command's only argument, or ".".
func oneDirectory(args []string) (string, error) {
	switch len(args) {
	case 0:
		return ".", nil
	case 1:
		return args[0], nil
	}
	return "", usageErrorf("name one directory, not %d", len(args))
}
