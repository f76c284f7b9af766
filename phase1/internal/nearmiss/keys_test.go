package nearmiss

import "testing"

func TestIsSlip(t *testing.T) {
	for keys, want := range map[[2]string]bool{
		{"secretsProjectID", "secretProjectID"}: true,
		{"project", "porject"}:                  true,
		{"zone", "Zone"}:                        true,
		{"key1", "key2"}:                        false,
		{"project", "project2"}:                 false,
		{"id", "ip"}:                            false,
		{"project", "subject"}:                  false,
	} {
		if isSlip(keys[0], keys[1]) != want || isSlip(keys[1], keys[0]) != want {
			t.Errorf("%v: want %v", keys, want)
		}
	}
}
