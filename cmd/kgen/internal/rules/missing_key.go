package rules

import (
	"maps"
	"slices"

	"kgen/internal/diag"
	"kgen/internal/trace"
	"kgen/internal/value"
)

// missingKeys finds the keys that a reference needs, and its ConfigMap or Secret lacks.
func missingKeys(b *build) (findings []*diag.Error) {
	if b.lacksPlugins() { // one may merge the key in
		return nil
	}
	for _, ref := range b.references() {
		named, _ := b.candidates(ref)
		if ref.optional || len(ref.keys) == 0 || len(named) != 1 || isFilledInTheCluster(named[0]) {
			continue
		}
		present := keysOf(named[0])
		for _, key := range ref.keys {
			if slices.Contains(present, key.Text()) {
				continue
			}
			hint := "add the key, or mark the reference `optional: true`"
			if closest := diag.Closest(key.Text(), present); closest != "" && !b.SecretKeys[closest] {
				hint = "did you mean \"" + closest + "\"?"
			}
			findings = append(findings, diag.Errorf(key.Pos, "%s %q has no key %q", ref.kind, named[0].IDs[0].Name, key.Text()).
				WithNote("%s: makes it", named[0].Revisions[0].Step.Pos).WithHint("%s", hint))
		}
	}
	return findings
}

func keysOf(r *trace.Resource) (keys []string) {
	for _, field := range []string{"data", "stringData", "binaryData"} {
		entries, _ := r.Value[field].(value.Map)
		keys = slices.AppendSeq(keys, maps.Keys(entries))
	}
	slices.Sort(keys)
	return keys
}

// isFilledInTheCluster knows a token, and the empty shell that is written for a controller to fill.
func isFilledInTheCluster(r *trace.Resource) bool {
	return value.Text(r.Value, "type") == "kubernetes.io/service-account-token" || len(keysOf(r)) == 0 && r.Revisions[0].Step.Action == trace.Read
}
