package fieldspecs

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	_ "unsafe" // for go:linkname

	"github.com/google/go-cmp/cmp"
	_ "sigs.k8s.io/kustomize/api/krusty" // links the package named below
	"sigs.k8s.io/kustomize/kyaml/resid"
)

var update = flag.Bool("update", false, "write defaults.json anew")

//go:linkname kustomizeDefaults sigs.k8s.io/kustomize/api/internal/konfig/builtinpluginconsts.GetDefaultFieldSpecs
func kustomizeDefaults() []byte

func TestDefaultsAreKustomizes(t *testing.T) {
	want, err := Parse(kustomizeDefaults())
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		text, _ := json.Marshal(want)
		lines := strings.NewReplacer("[{", "[\n{", "},", "},\n", "],", "],\n").Replace(string(text))
		if err := os.WriteFile("defaults.json", []byte(lines+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, Default(), cmp.AllowUnexported(resid.Gvk{})); diff != "" {
		t.Errorf("defaults.json is out of date; run go test ./phase2/internal/fieldspecs -update:\n%s", diff)
	}
}
