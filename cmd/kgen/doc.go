// Kgen builds kustomize trees in two phases, so that an overlay can change a generator's config
// before any plugin runs.
//
// Data flows one way, through these packages:
//
//	overlay   directory → tree     reads layers, with the position of everything in them
//	phase1    tree → plan          resolves every config; starts no plugin
//	phase2    plan → resources     runs the generators, and walks the layers
//
// This package has the flags, the commands and the printing, and no build logic. Below it:
//
//	internal/workspace   settings, targets, what a change affects, git revisions
//	internal/rules       what check warns of
//	internal/diff        compares two builds, and formats the differences
//	internal/output      writes files and folders, all or nothing
//	internal/edit        kustomize's edit, keeping comments
//
// docs/architecture.md describes the internal packages.
package main
