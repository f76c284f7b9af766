package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "Print a completion script for bash, zsh or fish",
		ArgsUsage: "SHELL",
		Description: `Examples:
  source <(kgen completion bash)
  kgen completion fish > ~/.config/fish/completions/kgen.fish`,
		Action: func(cmd *cli.Context) error {
			script, err := completionScript(cmd.App, strings.Join(arguments(cmd), " "))
			fmt.Print(script)
			return err
		},
	}
}

// completionScript lists all words itself. urfave/cli's own way runs kgen on each key press, and
// after a -- would run the half-typed command.
func completionScript(app *cli.App, shell string) (string, error) {
	switch shell {
	case "fish":
		return app.ToFishCompletion()
	case "zsh":
		script, err := completionScript(app, "bash")
		return "autoload -U +X bashcompinit && bashcompinit\n" + script, err
	case "bash":
		var commands []string
		var cases strings.Builder
		for _, command := range app.VisibleCommands() {
			flags := []string{"--help"}
			for _, flag := range command.VisibleFlags() {
				if name := flag.Names()[0]; name != "help" {
					flags = append(flags, dashed(name))
				}
			}
			commands = append(commands, command.Name)
			fmt.Fprintf(&cases, "      %s) words='%s' ;;\n", command.Name, strings.Join(flags, " "))
		}
		return fmt.Sprintf(bashCompletion, strings.Join(commands, " "), cases.String()), nil
	}
	return "", usageErrorf("name a shell: bash, zsh or fish")
}

const bashCompletion = `_kgen() {
  local word="${COMP_WORDS[COMP_CWORD]}" words=
  if [ "$COMP_CWORD" -eq 1 ]; then
    words='%s'
  elif [ "${word:0:1}" = - ]; then
    case "${COMP_WORDS[1]}" in
%s    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _kgen kgen
`
