package phase1_test

import (
	"fmt"
	"log"
	"strings"

	"kgen/overlay"
	"kgen/phase1"
)

func ExampleResolve() {
	reader, err := overlay.NewReader(overlay.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = reader.Close() }()
	const example = "../docs/examples/secret-getter/"
	tree, err := reader.Load(example + "prod")
	if err != nil {
		log.Panic(err)
	}
	plan, err := phase1.Resolve(tree, nil) // the tree has no directory of configs
	if err != nil {
		log.Panic(err)
	}
	fmt.Print(strings.ReplaceAll(string(plan.Outline()), example, ""))
	// Output:
	// prod
	// └── base
	//     └── generator SecretGetter "login" at base/login.yaml:1
	//         └── overridden at prod/login.yaml:1
}
