package files

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"sigs.k8s.io/kustomize/api/pkg/loader"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kgen/internal/diag"
)

const downloadTimeout = 2 * time.Minute

// Clone is a git repository, checked out in a temporary directory until the Disk is closed.
type Clone struct {
	Dir     string
	repo    string
	cleanup func() error
}

// IsURL reports whether kustomize would download path.
func IsURL(path string) bool {
	if !strings.Contains(path, ":") {
		return false
	}
	u, err := url.Parse(path)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https")
}

// IsRepo reports whether kustomize would clone path.
func IsRepo(path string) bool { return parseRepo(path).Repo != "" }

// parseRepo goes through Origin, the only public door to kustomize's parser of git URLs.
func parseRepo(path string) *resource.Origin { return new(resource.Origin).Append(path) }

var credentials = regexp.MustCompile(`(https?://)[^/@\s]+@`)

func withoutCredentials(text string) string { return credentials.ReplaceAllString(text, "$1") }

// Fetch returns the directory that a git URL names, cloning each repository and ref only once.
func (d *Disk) Fetch(address string) (string, error) {
	d.fetching.Lock()
	defer d.fetching.Unlock()
	spec := parseRepo(address)
	_, query, _ := strings.Cut(address, "?")
	key := spec.Repo + "?" + query

	d.remoteMu.Lock()
	clone := d.clones[key]
	d.remoteMu.Unlock()
	if clone != nil {
		const repoRoot = "notCloned" // what Origin calls an empty path
		dir, _, err := d.Resolve(filepath.Join(clone.Dir, strings.TrimPrefix(spec.Path, repoRoot)))
		if err != nil || !Within(dir, clone.Dir) {
			return "", fmt.Errorf("%s has no directory %q", clone.repo, spec.Path)
		}
		return dir, nil
	}

	cloned, err := loader.NewFileLoaderAtRoot(filesys.MakeFsOnDisk()).New(address)
	if err != nil {
		return "", diag.Errorf(diag.Pos{}, "cannot fetch %s", withoutCredentials(address)).
			WithNote("%s", withoutCredentials(strings.TrimSpace(err.Error()))).
			WithHint("check the address, the ref and your git credentials")
	}
	d.remoteMu.Lock()
	defer d.remoteMu.Unlock()
	d.clones[key] = &Clone{
		Dir:     cloned.(interface{ Repo() string }).Repo(),
		repo:    withoutCredentials(spec.Repo),
		cleanup: cloned.Cleanup,
	}
	return cloned.Root(), nil
}

// CloneOf returns the clone that holds path, or nil for a local path.
func (d *Disk) CloneOf(path string) *Clone {
	d.remoteMu.Lock()
	defer d.remoteMu.Unlock()
	for _, clone := range d.clones {
		if Within(path, clone.Dir) {
			return clone
		}
	}
	return nil
}

// Close removes the clones.
func (d *Disk) Close() error {
	d.remoteMu.Lock()
	defer d.remoteMu.Unlock()
	var errs []error
	for _, clone := range d.clones {
		errs = append(errs, clone.cleanup())
	}
	clear(d.clones)
	return errors.Join(errs...)
}

// download does not use kustomize's loader, which has neither a time limit nor a size limit.
func (d *Disk) download(address string) ([]byte, error) {
	d.fetching.Lock()
	defer d.fetching.Unlock()
	content, ok := d.downloads[address]
	if ok {
		return content, nil
	}
	failed := func(cause any) error {
		return diag.Errorf(diag.Pos{}, "cannot download %s: %v", withoutCredentials(address), cause).
			WithHint("check the address and the network")
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Get(address)
	if err != nil {
		return nil, failed(errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return nil, failed(response.Status)
	}
	if content, err = io.ReadAll(io.LimitReader(response.Body, maxFileSize+1)); err != nil {
		return nil, failed(err)
	}
	if len(content) > maxFileSize {
		return nil, tooLarge(withoutCredentials(address))
	}
	d.downloads[address] = content
	return content, nil
}
