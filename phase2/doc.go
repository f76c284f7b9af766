// Package phase2 carries out a plan: it runs the resolved generators, and has kustomize build the
// tree with their output, kgen's patches and kgen's sources each in its place.
//
// A [Builder] turns a plan from package phase1 into a [Result]. First it checks that every plugin
// may run and exists, then it runs them concurrently, and last it makes one run of kustomize over
// the user's own tree. A resource that kgen has no reason to touch is therefore kustomize's own.
package phase2
