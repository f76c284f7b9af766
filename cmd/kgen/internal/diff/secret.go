package diff

import (
	"fmt"
	"io"
	"maps"
	"slices"
)

const hidden = "***"

// Secret is a scalar that must not be shown.
type Secret struct{ Value any }

// Format keeps the value out of anything that is printed.
func (Secret) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, hidden) }

// unwrap returns what is to be compared, and must not be shown.
func unwrap(value any) any {
	if secret, ok := value.(Secret); ok {
		return secret.Value
	}
	return value
}

// MarkSecrets returns a copy of value in which each scalar that isSecret picks is a Secret.
func MarkSecrets(value any, isSecret func(scalar any) bool) any {
	switch value := value.(type) {
	case map[string]any:
		fields := maps.Clone(value)
		for key, field := range value {
			fields[key] = MarkSecrets(field, isSecret)
		}
		return fields
	case []any:
		items := slices.Clone(value)
		for i, item := range value {
			items[i] = MarkSecrets(item, isSecret)
		}
		return items
	case Secret:
		return value
	}
	if isSecret(value) {
		return Secret{value}
	}
	return value
}
