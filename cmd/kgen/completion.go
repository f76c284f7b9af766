package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "Print a completion script for bash, zsh or fish",
		ArgsUsage: "SHELL",
		Description: `Examples:
  source <(kgen completion bash)
  kgen completion fish > ~/.config/fish/completions/kgen.fish`,
		Action: func(cmd *cli.Context) error {
			script, err := completionScript(cmd.App, strings.Join(arguments(cmd), " "))
			if err == nil {
				_, err = io.WriteString(c, script)
			}
			return err
		},
	}
}

var shells = []string{"bash", "zsh", "fish"}

// completionScript lists all words itself. urfave/cli's own way runs kgen on each key press, and
// after a -- would run the half-typed command.
func completionScript(app *cli.App, shell string) (string, error) {
	switch shell {
	case "bash":
		return bashCompletion(app), nil
	case "zsh":
		return zshPreamble + bashCompletion(app), nil
	case "fish":
		return fishCompletion(app)
	}
	return "", usageErrorf("name a shell: bash, zsh or fish")
}

func commandNames(app *cli.App) (names []string) {
	for _, command := range app.VisibleCommands() {
		names = append(names, command.Name)
	}
	return names
}

// firstArguments returns the words that may follow a command that takes no path.
func firstArguments(app *cli.App, command string) []string {
	switch command {
	case "completion":
		return shells
	case "edit":
		return []string{"add", "set", "remove", "fix"}
	case "help":
		return commandNames(app)
	}
	return nil
}

func bashCompletion(app *cli.App) string {
	var afterWord, flagsOf strings.Builder
	addCase := func(cases *strings.Builder, pattern string, words []string) {
		if len(words) > 0 {
			fmt.Fprintf(cases, "      %s) words='%s' ;;\n", pattern, strings.Join(words, " "))
		}
	}
	for _, command := range app.VisibleCommands() {
		addCase(&afterWord, command.Name+":"+command.Name, firstArguments(app, command.Name))
		flags := []string{"--help"}
		for _, flag := range command.VisibleFlags() {
			name := flag.Names()[0]
			if name != "help" {
				flags = append(flags, dashed(name))
			}
			addCase(&afterWord, command.Name+":"+dashed(name), choicesOf(flag))
		}
		addCase(&flagsOf, command.Name, flags)
	}
	return fmt.Sprintf(bashTemplate, strings.Join(commandNames(app), " "), flagsOf.String(), afterWord.String())
}

const zshPreamble = `(( $+functions[compdef] )) || { autoload -U +X compinit && compinit -i }
autoload -U +X bashcompinit && bashcompinit
`

const bashTemplate = `_kgen() {
  local word="${COMP_WORDS[COMP_CWORD]}" words=
  if [ "$COMP_CWORD" -eq 1 ]; then
    words='%s'
  elif [ "${word:0:1}" = - ]; then
    case "${COMP_WORDS[1]}" in
%s    esac
  else
    case "${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD-1]}" in
%s    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _kgen kgen
`

// fishCompletion adds the words to urfave/cli's script, which has the commands and the flags.
func fishCompletion(app *cli.App) (string, error) {
	script, err := app.ToFishCompletion()
	offer := func(command, options string, words []string) {
		if len(words) > 0 {
			script += fmt.Sprintf("complete -c kgen -n '__fish_seen_subcommand_from %s' %s -a '%s'\n",
				command, options, strings.Join(words, " "))
		}
	}
	for _, command := range app.VisibleCommands() {
		offer(command.Name, "-f", firstArguments(app, command.Name))
		for _, flag := range command.VisibleFlags() {
			offer(command.Name, "-x -l "+flag.Names()[0], choicesOf(flag))
		}
	}
	return script, err
}
