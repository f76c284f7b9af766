package fieldspecs

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/types"
)

// After an upgrade of kustomize, see what changed in its builtinpluginconsts, make sure that Config
// and its users follow, and then put the new digest here.
const reviewedDefaults = "9ccf098abbe5ef2cc026e59e64514369500a6fc17059d3404fcde89479acc41e"

func TestDefaultsAreTheReviewedOnes(t *testing.T) {
	if got := fmt.Sprintf("%x", sha256.Sum256(kustomizeDefaults())); got != reviewedDefaults {
		t.Errorf("kustomize's default field specs have changed; their digest is now %s", got)
	}
}

// describe gives a line for each spec.
func describe(c *Config) (lines []string) {
	add := func(list string, specs types.FsSlice) {
		for _, spec := range specs {
			lines = append(lines, list+" "+spec.Kind+":"+spec.Path)
		}
	}
	add("namePrefix", c.NamePrefix)
	add("commonLabels", c.CommonLabels)
	add("commonAnnotations", c.CommonAnnotations)
	add("images", c.Images)
	add("replicas", c.Replicas)
	for _, referrers := range c.NameReference {
		add(referrers.Kind, referrers.Fields)
	}
	return lines
}

func parsed(t *testing.T, text string) *Config {
	t.Helper()
	if text == "" {
		return nil
	}
	config, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestDefault(t *testing.T) {
	all := strings.Join(describe(Default()), "\n")
	for _, want := range []string{
		"namePrefix :metadata/name", "commonLabels Service:spec/selector", "replicas Deployment:spec/replicas",
		"Secret Pod:spec/volumes/secret/secretName",
	} {
		if !strings.Contains(all, want) {
			t.Errorf("the defaults lack %s", want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"imagez: []", "images: [{paht: a}]", "images: a", "images: ["} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestMerge(t *testing.T) {
	const secretOfA = "nameReference: [{kind: Secret, fieldSpecs: [{kind: A, path: a}]}]"
	for name, c := range map[string]struct {
		a, b string
		want []string // nil for an error
	}{
		"into nothing":                      {"", "images: [{path: a}]", []string{"images :a"}},
		"of nothing":                        {"images: [{path: a}]", "", []string{"images :a"}},
		"sorted":                            {"images: [{kind: B, path: a}]", "images: [{kind: A, path: b}]", []string{"images A:b", "images B:a"}},
		"a repeat":                          {"images: [{path: a}]", "images: [{path: a}]", []string{"images :a"}},
		"a wider spec after a narrower one": {"images: [{kind: A, path: a}]", "images: [{path: a}]", []string{"images A:a"}},
		"specs that disagree on creating":   {"images: [{path: a}]", "images: [{path: a, create: true}]", nil},
		"referrers of one kind": {
			secretOfA, "nameReference: [{kind: Secret, fieldSpecs: [{kind: B, path: b}]}]", []string{"Secret A:a", "Secret B:b"},
		},
		"referrers of two kinds": {
			secretOfA, "nameReference: [{kind: ConfigMap, fieldSpecs: [{kind: B, path: b}]}]", []string{"ConfigMap B:b", "Secret A:a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := parsed(t, c.a), parsed(t, c.b)
			var merger Merger
			merged, err := merger.Merge(a, b)
			if (err != nil) != (c.want == nil) {
				t.Fatalf("error: %v", err)
			} else if err != nil {
				return
			}
			if diff := cmp.Diff(c.want, describe(merged)); diff != "" {
				t.Error(diff)
			}
			if !reflect.DeepEqual([]*Config{parsed(t, c.a), parsed(t, c.b)}, []*Config{a, b}) {
				t.Error("the merge changed what it was given")
			}
			if again, _ := merger.Merge(a, b); again != merged {
				t.Error("the merge was done twice")
			}
		})
	}
}

func TestParseCRDs(t *testing.T) {
	config, err := ParseCRDs([]byte(`
example.com/v1.Bee:
  Schema:
    properties:
      apiVersion: {type: string}
      kind: {type: string}
      metadata: {type: object}
      spec: {$ref: example.com/v1.BeeSpec}
example.com/v1.BeeSpec:
  Schema:
    properties:
      hive: {x-kubernetes-identity: ""}
      notes: {x-kubernetes-annotation: ""}
      selector: {x-kubernetes-label-selector: ""}
      login: {x-kubernetes-object-ref-api-version: v1, x-kubernetes-object-ref-kind: Secret}
      menu: {x-kubernetes-object-ref-api-version: v1, x-kubernetes-object-ref-kind: ConfigMap, x-kubernetes-object-ref-name-key: id}
      versionless: {x-kubernetes-object-ref-kind: Secret}
`))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"namePrefix Bee:spec/hive", "commonLabels Bee:spec/selector", "commonAnnotations Bee:spec/notes",
		"ConfigMap Bee:spec/menu/id", "Secret Bee:spec/login/name",
	}
	if diff := cmp.Diff(want, describe(config)); diff != "" {
		t.Error(diff)
	}
	if _, err := ParseCRDs([]byte(`["a list"]`)); err == nil {
		t.Error("a list is accepted")
	}
}
