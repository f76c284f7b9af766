// Package kust is the one wrapper around kustomize's library.
//
// A [View] shows kustomize the user's own tree, in which kustomization files are rewritten and some
// virtual files added. A rewritten file can call a [Step]: a Go function that looks at the
// resources gathered so far, and changes them in place. One run of kustomize thus does the whole
// build, and no resource is ever printed and parsed again on the way.
//
// The package also guards kustomize's global OpenAPI schema and turns its panics into errors.
package kust
