// Package output writes results to disk so that a failure or a kill leaves the earlier result whole.
package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kgen/internal/diag"
)

// File is content to be written.
type File struct {
	Path    string
	Content []byte
	Private bool // it may hold secrets
}

// WriteAll writes every file beside its destination first, and only then moves them into place. It
// refuses to write over any of inputs, which must be absolute and sorted.
func WriteAll(files []File, inputs []string) error {
	type move struct{ from, to string }
	var moves []move
	defer func() {
		for _, m := range moves {
			_ = os.Remove(m.from) // gone already, if all went well
		}
	}()
	for _, file := range files {
		path := Resolve(file.Path)
		if _, isInput := slices.BinarySearch(inputs, path); isInput {
			return diag.Errorf(diag.Pos{}, "%s is an input of the build", file.Path).WithHint("write the output somewhere else")
		}
		mode := fs.FileMode(0o666)
		info, err := os.Stat(file.Path)
		switch {
		case err == nil && !info.Mode().IsRegular(): // such as /dev/stdout
			if err := os.WriteFile(file.Path, file.Content, 0o600); err != nil {
				return cannotWrite(file.Path, err)
			}
			continue
		case file.Private:
			mode = 0o600
		case err == nil:
			mode = info.Mode().Perm()
		}
		existed := err == nil
		m := move{filepath.Join(filepath.Dir(path), ".kgen-"+rand.Text()), path}
		moves = append(moves, m)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(m.from, file.Content, mode)); err != nil {
			return cannotWrite(file.Path, err)
		}
		if existed {
			_ = os.Chmod(m.from, mode) // undoes the umask, where the file system has modes
		}
	}
	for _, m := range moves {
		if err := os.Rename(m.from, m.to); err != nil {
			return cannotWrite(m.to, err)
		}
	}
	return nil
}

// Resolve makes path absolute, and follows its symlinks as far as it exists.
func Resolve(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

func cannotWrite(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
