package helm

import (
	"testing"

	"kgen/internal/files"
)

func TestWithoutValues(t *testing.T) {
	given := []files.Text{{Bytes: []byte("db: {password: hunter22, enabled: true}")}}
	for stderr, want := range map[string]string{
		"Error: hunter22 is weak: true\n":                    "Error: *** is weak: true\n",
		"password: rendered\nError: bad\n":                   "Error: bad\n",
		"Error: bad\nUse --debug flag to render out YAML\n":  "Error: bad\n",
		"Error: yaml: unknown anchor 'derived' referenced\n": "Error: yaml: unknown anchor ***\n",
	} {
		if got := withoutValues(stderr, given); got != want {
			t.Errorf("%q: got %q, want %q", stderr, got, want)
		}
	}
}
