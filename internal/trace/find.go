package trace

import (
	"maps"
	"slices"
	"strconv"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/secret"
	"kgen/internal/value"
)

// Find returns the resources, and then the configs, of a kind that have had a name, which may be empty.
func (b *Build) Find(kind, name string) (found []*Resource, err error) {
	all := slices.Concat(b.Resources, b.Local)
	for c := range b.Root.AllConfigs() {
		if c.Leader == nil {
			all = append(all, ofConfig(c))
		}
	}
	var present []layer.ID
	for _, r := range all {
		if r.ID().Kind == kind && (name == "" || r.WasNamed(name)) {
			found = append(found, r)
		}
		if present = append(present, r.ShownID()); r.ShownID() == r.ID() {
			present = append(present, r.IDs[0])
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	problem := diag.Errorf(diag.Pos{}, "the build has no %s", jsonptr.Field{Kind: kind, Name: name})
	if b.Incomplete[b.Root] {
		problem = problem.WithNote("it may be among what this build leaves out")
	}
	return nil, problem.WithHint("%s", layer.Nearest(kind, name, present))
}

// ofConfig gives a config's overrides the form of a history.
func ofConfig(c *resolved.Config) *Resource {
	r := &Resource{History: &History{}, IDs: []layer.ID{c.Declaration.ID, c.ID}, Role: c.Role, Value: c.Value}
	step := &Step{Action: "config", Pos: c.Pos}
	for i, earlier := range c.Earlier {
		r.Revisions = append(r.Revisions, Revision{Step: step, Value: earlier})
		step = &Step{Action: "override", Pos: c.Overrides[i]}
	}
	r.Revisions = append(r.Revisions, Revision{Step: step, Value: c.Value})
	return r
}

// ShownID is ID with a secret name or namespace hidden.
func (r *Resource) ShownID() layer.ID {
	id := r.ID()
	if holdsSecret(value.Get(r.Value, "metadata", "name")) {
		id.Name = secret.Hidden
	}
	if holdsSecret(value.Get(r.Value, "metadata", "namespace")) {
		id.Namespace = secret.Hidden
	}
	return id
}

// Shown returns v with each secret value and key hidden.
func (b *Build) Shown(v any) any { return b.withoutSecretKeys(value.WithoutSecrets(v)) }

func (b *Build) withoutSecretKeys(v any) any {
	fields, ok := v.(value.Map)
	if !ok {
		return v
	}
	shown := value.Map{}
	for i, key := range slices.Sorted(maps.Keys(fields)) {
		item := b.withoutSecretKeys(fields[key])
		if b.SecretKeys[key] && holdsSecret(item) {
			key = secret.Hidden + strconv.Itoa(i+1)
		}
		shown[key] = item
	}
	return shown
}
