package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// goPackage is a part of what `go list -json` says.
type goPackage struct {
	Dir, Root  string
	EmbedFiles []string
	Module     *goModule // nil in the standard library
}

type goModule struct {
	Path, Version string
	Main          bool
}

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_]\w+)?(\.txt|\.md)?$`)

// licences returns the licences of the others' work that the target links or embeds.
func licences(t target) ([]byte, error) {
	listing, err := t.goTool("list", "-deps", "-json=Dir,Root,EmbedFiles,Module", mainPackage)
	if err != nil {
		return nil, err
	}
	goRoot, err := output(nil, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	found := map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module == nil { // for a package that Go vendors, the listing may give the root of our copy of its module
			p.Root = strings.TrimSpace(string(goRoot))
		}
		own, err := p.licenceFiles()
		if err != nil {
			return nil, err
		}
		maps.Copy(found, own)
	}
	all := []byte("ibscript contains the following work of others.\n")
	for _, title := range slices.Sorted(maps.Keys(found)) {
		text, err := os.ReadFile(found[title])
		if err != nil {
			return nil, err
		}
		all = fmt.Appendf(all, "\n======== %s\n\n%s", title, text)
	}
	return all, nil
}

// licenceFiles returns paths by title: the licences that the package embeds, and those
// in each folder from its own up to its module's.
func (p goPackage) licenceFiles() (map[string]string, error) {
	owner := "Go"
	if p.Module != nil {
		owner = strings.TrimSpace(p.Module.Path + " " + p.Module.Version)
	}
	found := map[string]string{}
	consider := func(file string) {
		if below := filepath.ToSlash(strings.TrimPrefix(file, p.Root)); licenceName.MatchString(path.Base(below)) {
			found[owner+": "+below[1:]] = file
		}
	}
	for _, name := range p.EmbedFiles {
		consider(filepath.Join(p.Dir, name))
	}
	if p.Module != nil && p.Module.Main {
		return found, nil
	}
	for folder := p.Dir; p.Root != "" && strings.HasPrefix(folder, p.Root); folder = filepath.Dir(folder) {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() {
				consider(filepath.Join(folder, entry.Name()))
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("found no licence of %s for %s", owner, p.Dir)
	}
	return found, nil
}
