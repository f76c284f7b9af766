package main

import (
	"os"
	"runtime/debug"
)

// ballast is never touched, so it takes no memory. It only counts as live, which spares a small
// build most garbage collections without letting a large one's memory multiply.
var ballast []byte

func tuneGC() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 10<<20)
	}
}

// tuneForManyTargets suits a command that reads many small trees, of which little stays live.
func tuneForManyTargets() {
	if ballast != nil {
		debug.SetGCPercent(300)
	}
}
