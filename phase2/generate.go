package phase2

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio/filters"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/phase2/internal/plugin"
)

var errSiblingFailed = errors.New("another generator failed")

// runJobs runs the plugins and charts concurrently. The first failure stops the others.
func (b *build) runJobs(parent context.Context) error {
	if len(b.jobs) == 0 {
		return nil
	}
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	b.runner.count(0, len(b.jobs))
	errs := make([]error, len(b.jobs))
	var workers errgroup.Group
	workers.SetLimit(cap(b.runner.slots)) // so that they start in order
	for i, g := range b.jobs {
		workers.Go(func() error {
			if ctx.Err() == nil {
				if errs[i] = g.run(ctx); errs[i] != nil {
					stop(errSiblingFailed)
				}
			}
			b.runner.count(1, 0)
			return nil
		})
	}
	_ = workers.Wait() // the errors are in errs
	if parent.Err() != nil {
		return context.Cause(parent)
	}

	// Logs are masked only now, when all secrets are known.
	var problems []error
	for i, g := range b.jobs {
		switch {
		case errs[i] != nil && !errors.Is(errs[i], errSiblingFailed):
			problems = append(problems, g.visit.Locate(b.explainRun(g, errs[i])))
		case errs[i] == nil && len(g.log) > 0 && b.options.Log != nil:
			b.options.Log(b.Mask(string(g.log)))
		}
	}
	return errors.Join(problems...)
}

func (b *build) explainRun(g *generator, err error) error {
	if known, ok := errors.AsType[*diag.Error](err); ok && known.Pos == g.pos {
		return known
	}
	problem := g.errorf("failed: %v", err).WithHint("run `kgen plan` to see the config that it was given")
	if _, ok := errors.AsType[timeoutError](err); ok {
		problem = problem.WithHint("raise --timeout, or check what it is waiting for")
	}
	if log := strings.TrimSpace(string(g.log)); log != "" {
		problem.Notes = append([]string{b.Mask(log)}, problem.Notes...)
	}
	return problem
}

func (b *build) runPlugin(ctx context.Context, g *generator, c *resolved.Config, program *plugin.Plugin) error {
	run := b.runner.run
	if c.Deterministic {
		run = b.runner.runOnce
	}
	output, runErr := run(ctx, program)
	g.log = output.Log

	printed := files.Text{Start: diag.Pos{File: "output", Line: 1}, Bytes: output.Resources}
	var nodes []*yaml.RNode
	err := printed.Guard()
	if err == nil {
		nodes, err = printed.Nodes()
	}
	if err != nil { // the log may repeat any of it
		for line := range strings.Lines(string(printed.Bytes[:min(len(printed.Bytes), 1<<16)])) {
			b.secrets.Add(strings.Trim(line[strings.Index(line, ":")+1:], " \t\r\n\"'"))
		}
	}
	b.secrets.addGenerated(c, nodes)
	if runErr != nil {
		return runErr
	}
	if err != nil {
		return plugin.Unreadable(err)
	}
	return g.accept(nodes)
}

// accept turns what a plugin printed into resources that say how they are to be absorbed.
func (g *generator) accept(nodes []*yaml.RNode) (err error) {
	defer diag.Recover(g.pos, &err)
	seen := map[layer.ID]bool{}
	for _, node := range nodes {
		id, annotations := layer.IDOf(node), node.GetAnnotations()
		if local, marked := annotations[filters.LocalConfigAnnotation]; marked && local != "false" && id.Key() == g.Key() {
			continue // an echo of its config
		}
		if seen[id.Key()] {
			return g.errorf("printed %s twice", id).WithHint("give each resource its own name, or merge one from another generator")
		}
		seen[id.Key()] = true

		behavior := types.NewGenerationBehavior(annotations[kust.Behavior])
		if said := annotations[kust.Behavior]; said != "" && said != behavior.String() && behavior == types.BehaviorUnspecified {
			return g.errorf("gave %s the unknown behavior %q", id, said).WithHint("%s", diag.Choose(said, []string{"create", "merge", "replace"}))
		}
		hash := false
		if said, ok := annotations[kust.NeedsHash]; ok {
			if hash, err = strconv.ParseBool(said); err != nil {
				return g.errorf("gave %s the invalid needs-hash %q", id, said).WithHint(`use "true" or "false"`)
			}
		}
		delete(annotations, kust.Behavior)
		delete(annotations, kust.NeedsHash)
		r := &resource.Resource{RNode: *node}
		if err := r.SetAnnotations(annotations); err != nil {
			return g.errorf("printed %s with invalid metadata", id)
		}
		if hash {
			r.EnableHashSuffix()
		}
		r.SetBehavior(behavior)
		g.output = append(g.output, r)
	}
	return nil
}
