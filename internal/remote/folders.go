package remote

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The modes of folders and executable files. Other files lack the execute bits.
const (
	private  fs.FileMode = 0o700
	ordinary fs.FileMode = 0o755
)

const (
	stagingPrefix = ".kgen-fetch-"
	// abandonedAfter is far longer than any run takes to copy into a staging folder.
	abandonedAfter = time.Hour
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// publish has write make a file or folder beside dest, and then renames it to dest. If another
// process was faster, its folder stays.
func publish(dest string, mode fs.FileMode, write func(path string) error) error {
	parent := filepath.Dir(dest)
	if err := os.MkdirAll(parent, mode); err != nil {
		return err
	}
	removeAbandoned(parent)
	staging, err := os.MkdirTemp(parent, stagingPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	staged := filepath.Join(staging, "new")
	if err := write(staged); err != nil {
		return err
	}
	if err := os.Rename(staged, dest); err != nil && !exists(dest) {
		return err
	}
	return nil
}

// removeAbandoned removes the staging folders that killed runs left.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// copyTree copies symlinks as they are. os.CopyFS cannot make private files.
func copyTree(from, to string, mode fs.FileMode) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, mode); err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch {
		case entry.IsDir():
			err = copyTree(source, target, mode)
		case entry.Type() == fs.ModeSymlink:
			err = copyLink(source, target)
		case entry.Type().IsRegular():
			err = copyFile(source, target, mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyLink(from, to string) error {
	link, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(link, to)
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if info.Mode()&0o100 == 0 {
		mode &= 0o666
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// within reports whether path is dir or below it. Both must be clean.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == filepath.Separator)
}
