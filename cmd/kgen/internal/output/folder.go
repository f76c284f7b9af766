package output

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kgen/internal/diag"
	"kgen/internal/files"
)

// FolderKind is what kgen writes a folder for.
type FolderKind struct {
	marks     []File
	isPrivate bool
}

// The kinds. Each one's mark gives its format.
var (
	PreparedFolder = FolderKind{isPrivate: true, marks: []File{
		{Path: ".gitignore", Content: []byte("*\n")}, {Path: files.PreparedMarker, Content: []byte("format: 1\n")},
	}}
	ResolvedFolder = FolderKind{marks: []File{{Path: files.ResolvedMarker, Content: []byte("format: 1\n")}}}
)

func (k FolderKind) modeOf(file File) fs.FileMode {
	switch {
	case k.isPrivate:
		return privateMode
	case file.Executable:
		return 0o777
	}
	return 0o666
}

// CheckReplaceable refuses a destination that holds anything but an earlier result of kgen's.
func CheckReplaceable(dir string, inputs []string) error {
	resolved := Resolve(dir)
	for _, input := range append([]string{Resolve(".")}, inputs...) {
		if files.Within(input, resolved) {
			return diag.Errorf(diag.Pos{}, "refusing to replace %s: it holds the working directory or an input of the build", dir).
				WithHint("give the output a folder of its own")
		}
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (len(entries) == 0 || files.Local().IsKgensOutput(dir)) {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "refusing to replace %s: kgen did not write it", dir).
		WithHint("choose another folder, or remove this one yourself")
}

// Replace swaps in a folder of files for dir. The files get the given time.
func (k FolderKind) Replace(dir string, contents []File, modified time.Time) error {
	if err := CheckReplaceable(dir, nil); err != nil {
		return err
	}
	resolved := Resolve(dir)
	parent, prefix := filepath.Dir(resolved), "."+filepath.Base(resolved)+".kgen-"
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return cannotWrite(dir, err)
	}
	removeAbandoned(parent, prefix)
	staging, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return cannotWrite(dir, err)
	}
	defer func() { _ = os.RemoveAll(staging) }() // after a swap it holds the earlier result

	for _, file := range slices.Concat(k.marks, contents) {
		path := filepath.Join(staging, file.Path)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, file.Content, k.modeOf(file)), os.Chtimes(path, modified, modified))
		if err != nil {
			return cannotWrite(dir, err)
		}
	}
	if info, err := os.Stat(parent); err == nil && !k.isPrivate {
		_ = os.Chmod(staging, info.Mode().Perm()&0o755) // a temporary folder is private
	}
	if err := swap(staging, resolved); err != nil {
		return cannotWrite(dir, err)
	}
	return nil
}

func swap(staging, dir string) error {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(staging, dir)
	}
	if exchange(staging, dir) == nil {
		return nil
	}
	aside := staging + ".old"
	if err := os.Rename(dir, aside); err != nil {
		return err
	}
	if err := os.Rename(staging, dir); err != nil {
		return errors.Join(err, os.Rename(aside, dir))
	}
	return os.RemoveAll(aside)
}

func removeAbandoned(parent, prefix string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandoned && files.Local().IsKgensOutput(path) {
			_ = os.RemoveAll(path)
		}
	}
}

// Outdated returns the paths in which dir differs from a folder of these files. It passes over
// what isExtra says may lie there too.
func (k FolderKind) Outdated(dir string, contents []File, isExtra func(path string) bool) (paths []string) {
	wanted := map[string]bool{}
	for _, file := range slices.Concat(k.marks, contents) {
		wanted[filepath.ToSlash(file.Path)] = true
		content, err := os.ReadFile(filepath.Join(dir, file.Path))
		info, _ := os.Stat(filepath.Join(dir, file.Path))
		if err != nil || !bytes.Equal(content, file.Content) || file.Executable && info.Mode()&0o100 == 0 {
			paths = append(paths, file.Path)
		}
	}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error { // what cannot be read was found above
		if err == nil && !entry.IsDir() && !wanted[path] && !isExtra(path) {
			paths = append(paths, path)
		}
		return nil
	})
	return slices.Sorted(slices.Values(paths))
}
