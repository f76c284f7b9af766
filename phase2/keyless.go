package phase2

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/sops"
)

// skip notes that a keyless build lacks some of a generator's output.
func (b *build) skip(g *generator, reason, hint string) {
	b.partial[g.visit] = true
	b.warn(diag.Errorf(g.pos, "a keyless build leaves out what %s generates: %s", g.ID, reason).WithHint("%s", hint))
}

// generatePlaceholders stands in for a plugin, with the resources of the SOPS files that it names.
func (b *build) generatePlaceholders(g *generator, c *resolved.Config) error {
	var nodes []*yaml.RNode
	warned := len(b.warnings)
	for _, input := range c.Inputs {
		printsFile := c.Kind == "ksops" && input.Field == "files"
		if c.Decrypts && !printsFile {
			b.skip(g, "it builds a Secret from the content of "+input.Writer.Name(input.Path), "")
			continue
		}
		text, err := input.Writer.LoadYAML(input.Path)
		if err != nil {
			if problem := diag.At(g.pos, err); printsFile {
				b.skip(g, problem.Message, problem.Hint)
			}
			continue
		}
		found, err := resourcesOf(text, printsFile)
		if errors.Is(err, sops.ErrOpaque) {
			b.skip(g, "in "+text.Start.File+", "+err.Error(), "encrypt only values, with SOPS's encrypted_regex")
		} else if err != nil {
			return err
		}
		nodes = append(nodes, found...)
	}
	if len(nodes) == 0 && len(b.warnings) == warned && !c.Decrypts {
		b.skip(g, "its plugin does not run", "")
	}
	return g.accept(nodes)
}

// resourcesOf reads a SOPS file, or a plain one if the plugin is known to print it.
func resourcesOf(text files.Text, printsFile bool) ([]*yaml.RNode, error) {
	if sops.HoldsCiphertext(text.Bytes) {
		return sops.Placeholders(text)
	}
	if !printsFile {
		return nil, nil
	}
	return text.Nodes()
}

// mergingBuiltins takes from k the builtin generators that merge or replace. In a partial layer
// kgen runs them itself, since kustomize would fail the build if their resource is missing.
func (b *build) mergingBuiltins(v *resolved.Visit, k *types.Kustomization) (generators []*generator, err error) {
	take := func(kind, field string, args types.GeneratorArgs, config func(types.GeneratorArgs) any) bool {
		if args.Behavior != "merge" && args.Behavior != "replace" {
			return false
		}
		args.Options = types.MergeGlobalOptionsIntoLocal(cloneOptions(args.Options), k.GeneratorOptions)
		g := &generator{ID: layer.ID{APIVersion: "builtin", Kind: kind, Name: args.Name}, visit: v, pos: v.Layer.File.Pos(field)}
		g.origin = generatedBy(b.fileOrigin(v), layer.ID{APIVersion: "builtin", Kind: kind})
		text, _ := json.Marshal(config(args)) // it was JSON before
		generators, err = append(generators, g), errors.Join(err, b.generateBuiltin(g, text, v.Layer.Load))
		return true
	}
	k.ConfigMapGenerator = slices.DeleteFunc(slices.Clone(k.ConfigMapGenerator), func(entry types.ConfigMapArgs) bool {
		return take(kust.ConfigMapGenerator, "configMapGenerator", entry.GeneratorArgs, func(args types.GeneratorArgs) any { return args })
	})
	k.SecretGenerator = slices.DeleteFunc(slices.Clone(k.SecretGenerator), func(entry types.SecretArgs) bool {
		return take(kust.SecretGenerator, "secretGenerator", entry.GeneratorArgs, func(args types.GeneratorArgs) any {
			return types.SecretArgs{GeneratorArgs: args, Type: entry.Type}
		})
	})
	return generators, err
}

func cloneOptions(options *types.GeneratorOptions) *types.GeneratorOptions {
	return types.MergeGlobalOptionsIntoLocal(nil, options)
}

var (
	unmappedVar = regexp.MustCompile(`^var '\{(\S+) .*cannot be mapped`)
	// errVarDropped asks for another run: kustomize finds such a var only at the end of one.
	errVarDropped = errors.New("a var was dropped")
)

// dropVar leaves a var out of the next run, with a warning, if cause says that its resource is missing.
func (l *lowering) dropVar(cause string, problem *diag.Error) bool {
	match := unmappedVar.FindStringSubmatch(cause)
	if match == nil || l.droppedVars[match[1]] != nil {
		return false
	}
	l.droppedVars[match[1]] = problem.WithHint(leftOutHint)
	return true
}

const leftOutHint = "it may be for a resource that a keyless build leaves out"

// missed returns the error of a change that found no resource. In a keyless build that resource may
// be among those left out, so there it is only a warning.
func (l *lowering) missed(v *resolved.Visit, problem *diag.Error) error {
	if !l.incomplete[v] {
		return problem
	}
	l.warn(problem.WithHint(leftOutHint))
	return nil
}
