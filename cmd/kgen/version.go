package main

import (
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/urfave/cli/v2"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/yaml"
)

// version is stamped in by the Makefile.
var version string

func kgenVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func versionCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:  "version",
		Usage: "Print the version of the embedded kustomize, then kgen's",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "short", Hidden: true},
			choiceFlag{&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "print as `FORMAT`: json or yaml"}, []string{"json", "yaml"}},
		},
		Action: func(cmd *cli.Context) error {
			if err := oneOf(cmd, "output", "json", "yaml"); err != nil {
				return err
			}
			versions := struct {
				provenance.Provenance
				Kgen string `json:"kgen"`
			}{provenance.GetProvenance(), kgenVersion()}
			// Argo CD takes the first thing that looks like a version for kustomize's.
			text := fmt.Appendf(nil, "%s (kustomize), kgen %s\n", versions.Version, versions.Kgen)
			var err error
			switch cmd.String("output") {
			case "json":
				text, err = json.MarshalIndent(versions, "", "  ")
				text = append(text, '\n')
			case "yaml":
				text, err = yaml.Marshal(versions)
			}
			if err == nil {
				_, err = c.Write(text)
			}
			return err
		},
	}
}
