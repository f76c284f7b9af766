// Package workspace knows a repository as a whole: its settings in .kgen.yaml, its targets, which
// of them a change affects, and what it held at a git revision.
//
// It reads trees with packages overlay and phase1 only to learn their inputs. It starts no plugin,
// and leaves building and printing to the commands.
package workspace
