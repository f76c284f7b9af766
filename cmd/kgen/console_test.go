package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "a warning\n",
		true:  clearLine + "running generators 1/2" + clearLine + "a warning\nrunning generators 1/2" + clearLine,
	} {
		file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
		if err != nil {
			t.Fatal(err)
		}
		c := &console{stderr: file, terminal: terminal}
		c.showProgress(pluginProgress, 1, 2)
		c.print("a warning\n")
		c.close()
		if got, _ := os.ReadFile(file.Name()); string(got) != want || file.Close() != nil {
			t.Errorf("terminal %v: got %q, want %q", terminal, got, want)
		}
	}
}
