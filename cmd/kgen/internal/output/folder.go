package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kgen/internal/diag"
	"kgen/internal/files"
)

// markerContent is the folder's format.
const markerContent = "format: 1\n"

// CheckReplaceable refuses a destination that holds anything but an earlier result of kgen's.
func CheckReplaceable(dir string, inputs []string) error {
	resolved := Resolve(dir)
	for _, input := range append([]string{Resolve(".")}, inputs...) {
		if files.Within(input, resolved) {
			return diag.Errorf(diag.Pos{}, "refusing to replace %s: it holds the working directory or an input of the build", dir).
				WithHint("prepare into a folder of its own")
		}
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (len(entries) == 0 || files.Local().IsKgensOutput(dir)) {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "refusing to replace %s: kgen did not write it", dir).
		WithHint("choose another folder, or remove this one yourself")
}

// ReplaceFolder swaps in a private folder of files for dir. The files get the given time.
func ReplaceFolder(dir string, contents []File, modified time.Time) error {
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

	own := []File{{Path: ".gitignore", Content: []byte("*\n")}, {Path: files.PreparedMarker, Content: []byte(markerContent)}}
	for _, file := range append(own, contents...) {
		path := filepath.Join(staging, file.Path)
		if err := errors.Join(os.WriteFile(path, file.Content, 0o600), os.Chtimes(path, modified, modified)); err != nil {
			return cannotWrite(dir, err)
		}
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
