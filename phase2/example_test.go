package phase2_test

import (
	"context"
	"fmt"
	"log"

	"kgen/overlay"
	"kgen/phase1"
	"kgen/phase2"
)

func Example() {
	ctx := context.Background()
	reader, err := overlay.NewReader(overlay.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = reader.Close() }()
	builder := phase2.NewBuilder(phase2.Options{})

	tree, err := reader.Load("../docs/examples/diamond/both")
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
	manifests, err := result.YAML()
	if err != nil {
		log.Panic(err)
	}
	fmt.Print(string(manifests))
	// Output:
	// apiVersion: apps/v1
	// kind: Deployment
	// metadata:
	//   name: web
	// spec:
	//   replicas: 3
	//   selector:
	//     matchLabels:
	//       app: web
	//   template:
	//     metadata:
	//       labels:
	//         app: web
	//     spec:
	//       containers:
	//       - image: web:2
	//         name: app
}
