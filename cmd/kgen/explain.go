package main

import (
	"bytes"

	"github.com/urfave/cli/v2"

	"kgen/internal/jsonptr"
	"kgen/phase2"
)

func explainCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "Show which line set each value of a resource, or the history of one field",
		ArgsUsage: "DIR KIND[/NAME][:POINTER]",
		Description: `NAME is any name that the resource has had, or a config's. Secret values are hidden.

Examples:
  kgen explain --keyless overlays/prod Deployment/web
  kgen explain --keyless overlays/prod Deployment/web:/spec/replicas`,
		Flags:  buildFlags(formatFlag("text", "json")),
		Action: withSession(c, withTrace, runExplain),
	}
}

func runExplain(s *session, cmd *cli.Context) error {
	args := arguments(cmd)
	if len(args) != 2 {
		return usageErrorf("explain needs a directory and a resource, as in: kgen explain . Deployment/web")
	}
	if _, err := jsonptr.ParseField(args[1]); err != nil {
		return exitError{exitUsage, err}
	}
	result, err := s.buildOnly(args[0])
	if err != nil {
		return err
	}
	explanations, err := result.Explain(args[1])
	if err != nil {
		return err
	}
	if cmd.String("format") == "json" {
		return s.console.printJSON(map[string]any{"matches": explanations})
	}
	return s.console.printExplanations(explanations)
}

func (c *console) printExplanations(explanations []phase2.Explanation) error {
	separator, texts := "---\n", make([][]byte, len(explanations))
	if explanations[0].Fields != nil {
		separator = "\n"
	}
	for i, e := range explanations {
		var err error
		if texts[i], err = e.Text(); err != nil {
			return err
		}
	}
	_, err := c.Write(bytes.Join(texts, []byte(separator)))
	return err
}
