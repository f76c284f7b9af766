package files

import (
	"os"
	"path/filepath"
)

// PreparedMarker is the file that marks a folder as the work of kgen prepare.
const PreparedMarker = ".kgen-prepared"

// IsPrepared reports whether kgen wrote dir.
func IsPrepared(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, PreparedMarker))
	return err == nil
}
