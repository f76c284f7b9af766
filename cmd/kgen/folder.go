package main

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"sigs.k8s.io/kustomize/api/konfig"

	"kgen/cmd/kgen/internal/output"
	"kgen/internal/fspath"
)

func depfileFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "depfile", TakesFile: true,
		Usage: "write Make rules to `FILE`, with every input as a prerequisite of OUT/kustomization.yaml",
	}
}

// folderDestination is where prepare or resolve writes.
type folderDestination struct {
	dir, depfile string
	// started dates the result, so that it is out of date if an input changes during the build.
	started time.Time
}

// newFolderDestination finds the mistakes in the call before anything is built. depfile may be empty.
func newFolderDestination(dir, depfile string) (folderDestination, error) {
	d := folderDestination{dir: dir, depfile: depfile, started: time.Now()}
	fitsInside := filepath.Dir(fspath.Resolve(depfile)) == fspath.Resolve(dir) && filepath.Ext(depfile) == ".d"
	if d.holdsDepfile() && !fitsInside {
		return d, usageErrorf("a depfile inside %s must lie directly in it, and end in .d", dir)
	}
	return d, output.CheckReplaceable(dir, nil)
}

func (d folderDestination) holdsDepfile() bool {
	return d.depfile != "" && fspath.Within(fspath.Resolve(d.depfile), fspath.Resolve(d.dir))
}

func (d folderDestination) write(kind output.FolderKind, contents []output.File, inputs []string) error {
	// The depfile comes first: a new result with old rules could stay stale for good.
	if d.depfile != "" {
		rules := output.File{Path: d.depfile, Content: output.Depfile(filepath.Join(d.dir, konfig.DefaultKustomizationFileName()), inputs)}
		if d.holdsDepfile() {
			rules.Path = filepath.Base(d.depfile)
			contents = append(contents, rules)
		} else if err := output.WriteAll([]output.File{rules}, slices.Sorted(slices.Values(inputs))); err != nil {
			return err
		}
	}
	return kind.Replace(d.dir, contents, d.started)
}
