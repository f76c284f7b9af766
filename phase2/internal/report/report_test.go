package report

import (
	"testing"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

func TestMissedIsExcusedOnlyAboveWhatWasLeftOut(t *testing.T) {
	l := &layer.Layer{File: &kfile.File{}}
	top := &resolved.Visit{Layer: l}
	base, sibling := &resolved.Visit{Layer: l, Parent: top}, &resolved.Visit{Layer: l, Parent: top}
	for _, c := range []struct {
		name    string
		visit   *resolved.Visit
		excused bool
	}{{"base", base, true}, {"top", top, true}, {"sibling", sibling, false}} {
		log := NewLog(&Secrets{})
		log.MarkIncomplete(base)
		log.Missed(c.visit, diag.Errorf(diag.Pos{}, "no resource"))
		if (log.Err() == nil) != c.excused || (len(log.Warnings) == 1) != c.excused {
			t.Errorf("%s: error %v, warnings %v", c.name, log.Err(), log.Warnings)
		}
	}
}

func TestUnparsedOutputIsMasked(t *testing.T) {
	for _, output := range []string{"password: hunter22\n", `  password: "hunter22"`, "hunter22\r\n"} {
		var secrets Secrets
		secrets.AddUnparsed([]byte(output))
		if got := secrets.Mask("password hunter22"); got != "password ***" {
			t.Errorf("after %q: got %q", output, got)
		}
	}
}
