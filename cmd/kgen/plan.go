package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"kgen/phase2"
)

func planCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:      "plan",
		Usage:     "Show the resolved configs, and who set each value, without running any",
		ArgsUsage: "[DIR]",
		Description: `Examples:
  kgen plan overlays/prod
  kgen plan --format tree overlays/prod`,
		Flags: buildFlags(formatFlag("yaml", "json", "tree")),
		// The builder only builds directories of configs, and may start nothing for that.
		Action: withSession(c, func(o *phase2.Options) { *o = phase2.Options{Keyless: true} }, runPlan),
	}
}

func runPlan(s *session, cmd *cli.Context) error {
	target, err := oneDirectory(arguments(cmd))
	if err != nil {
		return err
	}
	_, plan, err := s.plan(target)
	if cmd.Bool("strict") {
		err = errors.Join(err, errors.Join(plan.Warnings...))
	} else {
		s.printWarnings(plan.Warnings)
	}
	if err != nil {
		return err
	}
	var text []byte
	switch cmd.String("format") {
	case "json":
		text, err = plan.JSON()
	case "tree":
		text = plan.Outline()
	default:
		text, err = plan.YAML()
	}
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}
