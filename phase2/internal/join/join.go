// Package join decides what happens when two resources meet: a generator's output and the resource
// that it is for, two sources with one id, or the two sides of a diamond. The walk of package
// assemble calls it; package merge does the merging.
package join

import (
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/schema"
	"kgen/phase2/internal/generate"
	"kgen/phase2/internal/report"
	"kgen/phase2/internal/resset"
)

// Joiner joins the resources of one build. What goes wrong goes to its log.
type Joiner struct {
	// StaleCopies has the places of the copies that it has warned of.
	StaleCopies map[diag.Pos]bool

	log       *report.Log
	ownSchema bool // the build has an openapi

	shared     SharedLayers
	lineages   map[*resset.Item]*lineage
	ancestorOf map[*merge.Version]*ancestor
	runs       *runs
}

// New returns a Joiner for the build of root.
func New(root *resolved.Visit, shared SharedLayers, generated *generate.Batch, ownSchema bool, log *report.Log) *Joiner {
	return &Joiner{
		StaleCopies: map[diag.Pos]bool{}, log: log, ownSchema: ownSchema,
		shared: shared, lineages: map[*resset.Item]*lineage{}, ancestorOf: map[*merge.Version]*ancestor{},
		runs: newRuns(root, shared, generated),
	}
}

// HasMergeKeys reports whether mergeKeys names a resource's kind, so that patches use kgen's merge.
func (j *Joiner) HasMergeKeys(v *resolved.Visit, item *resset.Item) bool {
	id := item.Current()
	return slices.ContainsFunc(v.MergeKeys(), func(rule schema.Rule) bool {
		return rule.Kind == id.Kind && (rule.Group == "" || rule.Group == id.Group)
	})
}

func (j *Joiner) listKeys(v *resolved.Visit, set *resset.Set, item *resset.Item) schema.Sources {
	return schema.Sources{Rules: v.MergeKeys(), OpenAPI: j.ownSchema, CRD: definitionOf(set, item.Current())}
}

// definitionOf returns the CustomResourceDefinition of a kind, if the set has it.
func definitionOf(set *resset.Set, id resid.ResId) *yaml.Node {
	if !strings.Contains(id.Group, ".") || schema.IsKubernetesKind(id.ApiVersion(), id.Kind) {
		return nil
	}
	for _, item := range set.Items() {
		if item.Current().Kind != "CustomResourceDefinition" {
			continue
		}
		group, _ := item.GetString("spec.group")
		if kind, _ := item.GetString("spec.names.kind"); group == id.Group && kind == id.Kind {
			return item.YNode()
		}
	}
	return nil
}

// MergeInto merges a change, which is written at pos, into a resource of the set. It warns of
// what that loses.
func (j *Joiner) MergeInto(v *resolved.Visit, set *resset.Set, item *resset.Item, change *resource.Resource, pos diag.Pos) error {
	losses, err := merge.Into(item.Resource, change, j.listKeys(v, set, item))
	for _, loss := range losses {
		if loss.Keys != nil {
			j.log.Warn(diag.Errorf(pos, "an item of %s of %s has no %s, so it is added beside the one with the same %s", loss.List, item.ID(), strings.Join(loss.Keys, " or "), loss.Key).
				WithHint("to merge the two, add %s to that list's keys under mergeKeys", loss.Key))
			continue
		}
		j.log.Warn(diag.Errorf(pos, "this replaces the list %s of %s, and drops %q from the item with the same %s", loss.List, item.ID(), loss.Field, loss.Key).
			WithHint("%s; to replace the items, start the list with `- $patch: replace`", loss.Cure(item.Current().Kind, v.Layer.File.Pos().File)))
	}
	return err
}

// meantBy finds resources by any id that they have had. An id with no namespace that finds none
// tries all namespaces.
func meantBy(set *resset.Set, id resid.ResId) []*resset.Item {
	matches := set.EverWithID(id)
	if len(matches) == 0 && id.Namespace == "" {
		return set.EverNamed(id.Name, id.GvknEquals)
	}
	return matches
}

// chooseOne words the hint for an id that fits several resources.
func chooseOne(problem *diag.Error, matches []*resset.Item) *diag.Error {
	problem = resset.WithItems(problem, matches)
	for _, match := range matches {
		id := match.Current()
		isUnique := !slices.ContainsFunc(matches, func(other *resset.Item) bool { return other != match && other.Had(id.Equals) })
		if isUnique && id.Namespace != "" {
			return problem.WithHint("give it the present name and namespace of one of them, such as `name: %s` and `namespace: %s`", id.Name, id.Namespace)
		}
		if isUnique && id.Name != match.Original().Name {
			return problem.WithHint("give it the present name of one of them, such as %s", id.Name)
		}
	}
	return problem.WithHint("make the change in the layer that has only the one that is meant")
}

// fileProblem words the failure to merge the files inside a resource. fileOfKey may be nil.
func fileProblem(err error, pos diag.Pos, old *resset.Item, fileOfKey map[string]string) error {
	broken, ok := errors.AsType[*merge.FileError](err)
	if !ok {
		return diag.Errorf(pos, "cannot merge the files of %s: %v", old.ID(), err).WithHint("list the keys of its files, or patterns of them")
	}
	problem := diag.Errorf(pos, "in %s, %v", old.ID(), broken).WithHint("correct the file, or leave it out of the files to merge, so that it is replaced")
	switch file := fileOfKey[broken.Key]; {
	case !broken.Upper:
		return problem.WithNote("%s: defines the earlier one", old.Pos)
	case file != "":
		problem.Pos, problem.Message = diag.Pos{File: file, Line: broken.Line}, "the file cannot be merged: "+broken.Reason
		return problem.WithNote("%s: merges it into %s", pos, old.ID())
	}
	return problem
}
