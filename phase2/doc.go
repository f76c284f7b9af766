// Package phase2 carries out a plan: it runs the resolved generators, and then walks the layers in
// kustomize's order, calling kustomize's own transformers, filters and hasher.
//
// A [Builder] turns a plan from package phase1 into a [Result]. First it finds all that can be wrong
// before a plugin starts, then it runs the plugins and charts concurrently, and last it assembles
// the resources. Below it, internal/generate does the running and internal/assemble the walk, which
// asks internal/join what to do wherever two resources meet.
//
// kyaml keeps one OpenAPI schema for the process. A build whose tree has an `openapi` field sets
// and then resets it, so do not use kustomize's library on another goroutine during such a build.
package phase2
