package main

import (
	"slices"

	"kgen/cmd/kgen/internal/diff"
	"kgen/internal/jsonptr"
	"kgen/internal/sops"
	"kgen/internal/trace"
	"kgen/internal/value"
)

// compare takes nil for a side that is empty.
func (s *session) compare(before, after *built, ignore []jsonptr.Field) []diff.Difference {
	var sides [2]diff.Build
	onBothSides := chartsOnBothSides(before, after)
	for i, b := range []*built{before, after} {
		if b != nil {
			sides[i] = sideOf(b.Trace, onBothSides)
		}
	}
	options := diff.Options{Ignore: ignore, SecretKey: s.console.knownSecrets().IsKeyOfAValue}
	differences := diff.Compare(sides[0], sides[1], options)
	if before == nil || after == nil || !before.Trace.Incomplete[before.Trace.Root] || !after.Trace.Incomplete[after.Trace.Root] {
		return differences
	}
	compareSteps := func(all bool) []diff.Difference {
		stepsOf := func(b *built) diff.Build { return diff.Build{Configs: []diff.Resource{unseenSteps(b.Trace, all)}} }
		return diff.Compare(stepsOf(before), stepsOf(after), options)
	}
	if differences = append(differences, compareSteps(false)...); len(differences) > 0 {
		return differences
	}
	if len(ignore) > 0 && len(diff.Compare(sides[0], sides[1], diff.Options{})) > 0 {
		return nil // the steps would only repeat what is ignored
	}
	return compareSteps(true)
}

func sideOf(build *trace.Build, onBothSides map[pulledChart]bool) (side diff.Build) {
	for _, r := range build.Resources {
		compared := diff.Resource{Content: withSecretsWrapped(r.Value)}
		for _, id := range r.IDs {
			compared.Names = append(compared.Names, id.Name)
		}
		side.Resources = append(side.Resources, compared)
	}
	for c := range build.Root.AllConfigs() {
		// Placeholders show the Secrets in an unknown plugin's files, but not what else it would do.
		if slices.Contains(build.NotRun, c) || build.Keyless && c.IsUnknownPlugin() {
			side.Configs = append(side.Configs, withFiles(c, onBothSides))
		}
	}
	return side
}

func withSecretsWrapped(content value.Map) map[string]any {
	return value.Export(content, func(s value.Scalar) any {
		if s.Secret || sops.HoldsCiphertext([]byte(s.Text())) {
			return diff.Secret{Value: s.Value}
		}
		return s.Value
	}).(map[string]any)
}
