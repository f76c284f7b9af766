package phase1

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/layer"
)

// resolveFunction reads a config's function spec, if it has one, and makes the paths in it count
// from working. It returns the config with that spec.
func (r *resolver) resolveFunction(c *config, value object, working *layer.Layer) (*runtimeutil.FunctionSpec, object, error) {
	written := functionLeaf(value)
	if written.writer == nil {
		return nil, value, nil
	}
	spec, err := functionSpec(value)
	if err == nil && spec != nil && spec.Container.Image == "" && spec.Exec.Path == "" {
		err = errors.New("it names neither an exec path nor a container image")
	}
	if err != nil {
		return nil, value, diag.Errorf(written.pos, "invalid function of %s: %v", c.id(), err).
			WithHint("write `exec: {path, args, envs}` or `container: {image, network, mounts, envs}`")
	}
	if spec == nil {
		return nil, value, nil
	}

	writer := written.writer
	if strings.Contains(spec.Exec.Path, "/") && spec.Container.Image == "" {
		r.use(writer, spec.Exec.Path)
		if writer != working {
			spec.Exec.Path = writer.Join(spec.Exec.Path)
		}
	}
	for _, args := range [][]string{spec.Exec.Args, spec.Exec.Env} {
		for i, arg := range args {
			if before, path, ok := argumentPath(writer, arg); ok {
				r.use(writer, path)
				args[i] = before + rebase(path, writer, working)
			}
		}
	}
	for i, mount := range spec.Container.StorageMounts {
		if filepath.IsAbs(mount.Src) || strings.HasPrefix(filepath.Clean(mount.Src), "..") {
			return nil, value, diag.Errorf(written.pos, "%s may not mount %s", c.id(), mount.Src).
				WithHint("a mount's source must be relative, and in or below the kustomization's directory")
		}
		r.use(writer, mount.Src)
		spec.Container.StorageMounts[i].Src = rebase(mount.Src, writer, working)
	}
	if c.role != layer.Generator && writer != working { // kustomize will read the spec from the config
		written.value = string(toJSON(spec))
		value = with(value, written, "metadata", "annotations", runtimeutil.FunctionAnnotationKey)
	}
	return spec, value, nil
}

func functionSpec(value object) (*runtimeutil.FunctionSpec, error) {
	node, err := yaml.Parse(string(toJSON(value)))
	if err != nil {
		return nil, err
	}
	return runtimeutil.GetFunctionSpec(node)
}

// argumentPath finds a file of writer's in an argument of the form path or name=path.
func argumentPath(writer *layer.Layer, arg string) (before, path string, ok bool) {
	before, path = "", arg
	if name, rest, named := strings.Cut(arg, "="); named {
		before, path = name+"=", rest
	}
	return before, path, looksLikePath(path) && exists(writer, path)
}

// looseArguments returns the arguments and variables of an exec function that cannot be rebased.
func looseArguments(value object) (found []loose) {
	written := functionLeaf(value)
	if written.writer == nil {
		return nil
	}
	if spec, _ := functionSpec(value); spec != nil { // resolveFunction reports a broken one
		for _, arg := range slices.Concat(spec.Exec.Args, spec.Exec.Env) {
			if _, _, isPath := argumentPath(written.writer, arg); !isPath {
				found = append(found, loose{leaf{arg, written.pos, written.writer}, "exec", true})
			}
		}
	}
	return found
}

// functionLeaf returns a scalar of the function spec that kustomize would go by.
func functionLeaf(value object) (written leaf) {
	for _, spec := range []any{
		get(value, "metadata", "annotations", runtimeutil.FunctionAnnotationKey),
		get(value, "metadata", "annotations", "config.k8s.io/function"),
		get(value, "metadata", "configFn", "exec", "path"),
		get(value, "metadata", "configFn"),
		get(value, "metadata", "annotations", "config.kubernetes.io/container"),
	} {
		if spec != nil {
			eachLeaf(spec, func(_ string, l leaf) { written = l })
			break
		}
	}
	return written
}
