// Package overlay reads a tree of kustomizations: bases, overlays and Components, local or remote,
// with kgen's fields and the position of everything in them.
//
// A [Reader] turns a directory into a [Tree], which is the input of package phase1. Reading starts
// no plugin, and finds every missing file, misspelt field, cycle and exceeded limit.
package overlay
