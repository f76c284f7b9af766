package rules

import (
	"errors"

	"kgen/internal/resolved"
	"kgen/internal/sops"
)

// Unencrypted reports the secrets in the clear among the files of some configs. That fails a real
// build and leaks with the commit, so it is an error, and no rule that can be switched off.
func Unencrypted(configs []*resolved.Config) error {
	var problems []error
	for _, c := range configs {
		for _, input := range c.Inputs {
			if text, err := input.Text(); err == nil && !c.Builtin() { // or it is a folder
				problems = append(problems, sops.CheckEncrypted(text, c.Decrypts))
			}
		}
	}
	return errors.Join(problems...)
}
