package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// findCommand returns the command that a command line names, and the rest of the line. As in
// kustomize, a command's flags may stand before its name: helmfile calls "-o FILE build DIR".
func findCommand(app *cli.App, args []string) (command *cli.Command, own []string) {
	for i, arg := range args {
		command := app.Command(arg)
		if command == nil {
			continue
		}
		_, others, unusable := splitFlags(command, args[:i])
		if len(others) == 0 && unusable == "" {
			return command, slices.Concat(args[:i], args[i+1:])
		}
	}
	return nil, nil
}

// flagsFirst lets flags stand after arguments, as in kustomize: urfave/cli stops at the first argument.
func flagsFirst(command *cli.Command, args []string) []string {
	flags, others, unusable := splitFlags(command, args)
	if unusable != "" {
		return []string{unusable} // for urfave/cli to explain
	}
	return slices.Concat(flags, []string{"--"}, others)
}

// splitFlags spells each flag as --long-name=value, since urfave/cli refuses a mix of short and long
// names. It stops at a flag that is unknown, lacks its value or asks for help, and returns it as unusable.
func splitFlags(command *cli.Command, args []string) (flags, others []string, unusable string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return flags, append(others, args[i:]...), ""
		}
		if len(arg) < 2 || arg[0] != '-' {
			others = append(others, arg)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
		flag := findFlag(command, name)
		if short := findFlag(command, arg[1:2]); flag == nil && short != nil { // -oFILE
			flag = short
			value, hasValue = arg[2:], true
		}
		switch {
		case name == "h" || name == "help":
			return nil, nil, "--help"
		case flag == nil:
			return nil, nil, arg
		case hasValue:
		case !flag.(cli.DocGenerationFlag).TakesValue():
			value = "true"
		case i+1 == len(args):
			return nil, nil, arg
		default:
			i++
			value = args[i]
		}
		flags = append(flags, "--"+flag.Names()[0]+"="+value)
	}
	return flags, others, ""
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
