package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kgen/cmd/kgen/internal/output"
	"kgen/internal/diag"
	"kgen/internal/files"
)

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func githubAnnotation(level string, problem *diag.Error) string {
	file := problem.Pos.File
	// GitHub counts from the top of the repository, wherever the step runs.
	if top := os.Getenv("GITHUB_WORKSPACE"); top != "" && files.Within(output.Resolve(file), output.Resolve(top)) {
		file, _ = filepath.Rel(output.Resolve(top), output.Resolve(file))
	}
	return fmt.Sprintf("::%s file=%s,line=%d::%s", level, githubProperty.Replace(filepath.ToSlash(file)),
		max(problem.Pos.Line, 1), githubMessage.Replace(problem.Message+problem.Detail()))
}
