package phase2_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"kgen/overlay"
	"kgen/phase1"
	"kgen/phase2"
)

func ExampleResult_Explain() {
	ctx := context.Background()
	reader, err := overlay.NewReader(overlay.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = reader.Close() }()
	builder := phase2.NewBuilder(phase2.Options{Trace: true})

	tree, err := reader.Load("../docs/examples/diamond/scaled")
	if err != nil {
		log.Panic(err)
	}
	plan, err := phase1.Resolve(tree, builder.Configs(ctx))
	if err != nil {
		log.Panic(err)
	}
	result, err := builder.Build(ctx, plan)
	if err != nil {
		log.Panic(err)
	}
	explanations, err := result.Explain("Deployment/web:/spec/replicas")
	if err != nil {
		log.Panic(err)
	}
	for _, change := range explanations[0].Fields[0].History {
		fmt.Printf("%v, by %s at %s:%d\n", change.Value, change.Action, filepath.Base(change.At.File), change.At.Line)
	}
	// Output:
	// 1, by resource at web.yaml:6
	// 3, by replicas at kustomization.yaml:4
}
