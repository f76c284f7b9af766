package nearmiss

import (
	"strings"
	"testing"

	"kgen/phase1/internal/config"
	"kgen/phase1/internal/configtest"
)

func TestFind(t *testing.T) {
	const ops = ", patch: '[{op: add, path: /projekt, value: 1}]'}]"
	for top, want := range map[string]struct{ warning, problem string }{
		"patches: [{target: {kind: Vault}" + ops:                                                     {},
		"patches: [{target: {kind: Deployment}" + ops:                                                {},
		"patches: [{target: {kind: vault}" + ops:                                                     {warning: "another letter case"},
		"patches: [{target: {kind: Vau.t}" + ops:                                                     {warning: "is a pattern"},
		"patches: [{target: {name: db}" + ops:                                                        {warning: "no kind in its target"},
		"patches: [{target: {kind: Vault, name: bd}" + ops:                                           {warning: "selects no Vault config"},
		"patches: [{options: {requireMatch: true}, target: {kind: Vault, name: bd}" + ops:            {problem: "selects no Vault config"},
		"patches: [{patch: '{apiVersion: x/v1, kind: Vault, metadata: {name: bd}}'}]":                {problem: "fits no config"},
		"patches: [{patch: '{apiVersion: x/v1, kind: Vault, metadata: {name: db}, projekt: 1}'}]":    {warning: `did you mean "project"`},
		"replacements: [{sourceValue: a, targets: [{select: {kind: Vault, name: bd}}]}]":             {warning: "selects none of that kind"},
		"replacements: [{sourceValue: a, targets: [{select: {kind: Vault}, reject: [{name: db}]}]}]": {},
	} {
		v := configtest.Top(t, top)
		configs := []*config.Config{configtest.Generator(t, v, "{apiVersion: x/v1, kind: Vault, metadata: {name: db}, project: 1}")}
		record := Record{Root: v, Configs: configs}
		patched, err := configtest.Patch(v, configs...)
		for _, done := range patched {
			record.Patches = append(record.Patches, Patch{done, v, configs})
		}
		for _, r := range v.Layer.Replacements {
			record.Replacements = append(record.Replacements, Replacement{r, v, configs, config.AimsOf(r, configs)})
		}
		report := Find(record)
		for _, pair := range [][2]string{{configtest.Says(report.Warnings...), want.warning}, {configtest.Says(append(report.Problems, err)...), want.problem}} {
			if (pair[0] == "") != (pair[1] == "") || !strings.Contains(pair[0], pair[1]) {
				t.Errorf("%s\nsays %q, want %q", top, pair[0], pair[1])
			}
		}
	}
}
