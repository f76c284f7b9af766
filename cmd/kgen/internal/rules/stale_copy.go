package rules

import "kgen/internal/diag"

// staleCopies finds the replacements that copied a value before its last change. Only the walk can
// follow a source and its targets through every join, so it has found them.
func staleCopies(b *build) []*diag.Error { return b.StaleCopies }
