package diff

import (
	"fmt"
	"io"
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
