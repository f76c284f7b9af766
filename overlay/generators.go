package overlay

import (
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/remote"
)

// checkGenerators vets the builtin generators' files, so that a missing one is found in phase one.
func (l *reading) checkGenerators() {
	k := &l.File.Plain
	for i, generator := range k.ConfigMapGenerator {
		l.checkData(kfile.ConfigMapGenerator, i, generator.GeneratorArgs)
	}
	for i, generator := range k.SecretGenerator {
		l.checkData(kfile.SecretGenerator, i, generator.GeneratorArgs)
	}
}

// withoutKey returns the path in an item of files, which may be key=path.
func withoutKey(source string) string {
	if _, path, keyed := strings.Cut(source, "="); keyed {
		return path
	}
	return source
}

func (l *reading) checkData(field string, index int, args types.GeneratorArgs) {
	for i, path := range args.FileSources {
		path = withoutKey(path)
		l.use(path)
		if !remote.IsURL(path) {
			_, err := l.Locate(path)
			l.check(l.File.Pos(field, index, "files", i), err)
		}
	}
	for i, path := range args.EnvSources {
		l.use(path)
		if !remote.IsURL(path) {
			_, err := l.LoadText(path)
			l.check(l.File.Pos(field, index, "envs", i), err)
		}
	}
	for i, literal := range args.LiteralSources {
		if strings.Index(literal, "=") <= 0 { // kustomize's error would quote it
			pos := l.File.Pos(field, index, "literals", i)
			l.check(pos, diag.Errorf(pos, "the literal has no key").WithHint("write it as key=value"))
		}
	}
}
