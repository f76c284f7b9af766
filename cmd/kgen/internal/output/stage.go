package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// stage holds files that are written but not yet in place. Where the system allows it they have no
// name, and so vanish with a killed process.
type stage struct {
	files []*stagedFile
	// namelessLeft is how many more may stay open. The rest get names, which a later run can sweep.
	namelessLeft int
	swept        map[string]bool
}

type stagedFile struct {
	File
	destination string   // with symlinks resolved
	nameless    *os.File // or nil
	name        string   // or ""
}

func newStage() *stage { return &stage{namelessLeft: namelessLimit(), swept: map[string]bool{}} }

func (s *stage) add(file File) error {
	staged := &stagedFile{File: file, destination: Resolve(file.Path)}
	dir := filepath.Dir(staged.destination)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if !s.swept[dir] {
		s.swept[dir] = true
		sweep(dir)
	}

	mode := fs.FileMode(0o666)
	earlier, err := os.Stat(staged.destination)
	exists := err == nil
	switch {
	case exists && earlier.IsDir():
		return syscall.EISDIR
	case file.Private:
		mode = privateMode
	case exists:
		mode = earlier.Mode().Perm()
	}
	out, err := s.create(staged, mode)
	if err != nil {
		return err
	}
	s.files = append(s.files, staged)
	if exists {
		_ = out.Chmod(mode) // undoes the umask, where the file system has modes
	}
	_, err = out.Write(file.Content)
	if staged.nameless == nil {
		err = errors.Join(err, out.Close())
	}
	return err
}

func (s *stage) create(staged *stagedFile, mode fs.FileMode) (*os.File, error) {
	dir := filepath.Dir(staged.destination)
	if s.namelessLeft > 0 {
		if out, err := createNameless(dir, mode); err == nil {
			s.namelessLeft--
			staged.nameless = out
			return out, nil
		}
	}
	staged.name = stagingName(dir)
	return os.OpenFile(staged.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

func (f *stagedFile) moveIntoPlace() error {
	if f.nameless != nil {
		if err := link(f.nameless, f.destination); !errors.Is(err, fs.ErrExist) {
			return err
		}
		// A link cannot replace a file, so for an instant this one needs another name.
		f.name = stagingName(filepath.Dir(f.destination))
		if err := link(f.nameless, f.name); err != nil {
			return err
		}
	}
	return os.Rename(f.name, f.destination)
}

// discard drops whatever was not moved into place.
func (s *stage) discard() {
	for _, staged := range s.files {
		if staged.nameless != nil {
			_ = staged.nameless.Close()
		}
		if staged.name != "" {
			_ = os.Remove(staged.name) // gone already, if all went well
		}
	}
}
