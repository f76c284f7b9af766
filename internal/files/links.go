package files

import (
	"io/fs"
	"os"
	"path/filepath"
)

// LinkedFrom returns the places outside dir that the symlinks in it lead to, and those in them.
func (d *Disk) LinkedFrom(dir string) (places []string) {
	top, info, err := d.Resolve(dir)
	if err != nil || !info.IsDir() {
		return nil
	}
	seen := map[string]bool{}
	var search func(dir string)
	search = func(dir string) {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type()&fs.ModeSymlink == 0 {
				return nil //nolint:nilerr // whatever reads the folder reports what it cannot read
			}
			target := d.linkTarget(path)
			if !seen[target] && !Within(target, top) {
				seen[target] = true
				places = append(places, target)
				search(target)
			}
			return nil
		})
	}
	search(top)
	return places
}

// linkTarget also tells where a broken link leads, since deleting that file is a change too.
func (d *Disk) linkTarget(link string) string {
	target, _, err := d.Resolve(link)
	if written, readErr := os.Readlink(link); err != nil && readErr == nil {
		target, _, _ = d.Resolve(Root{Dir: filepath.Dir(link)}.Join(written))
	}
	return target
}
