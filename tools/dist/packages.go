package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	nfpm       = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"
	nfpmConfig = "tools/packaging/nfpm.yaml"

	debianZshFolder = "/usr/share/zsh/vendor-completions/"
	fedoraZshFolder = "/usr/share/zsh/site-functions/"
)

// content is an entry of nfpm's list of files.
type content struct {
	Source   string `json:"src,omitempty"`
	Path     string `json:"dst"`
	Type     string `json:"type,omitempty"`
	Packager string `json:"packager,omitempty"`
	Info     struct {
		Mode fs.FileMode `json:"mode"`
	} `json:"file_info"`
}

// writePackages makes the target's .deb and .rpm.
func (r *release) writePackages(t target, files []file) error {
	config, err := os.ReadFile(nfpmConfig)
	if err != nil {
		return err
	}
	contents, err := stage(filepath.Join(r.work, t.String(), "root"), files)
	if err != nil {
		return err
	}
	list, err := json.Marshal(contents)
	if err != nil {
		return err
	}
	config = fmt.Appendf(config, "arch: %s\nversion: %s\ncontents: %s\n", t.arch, r.version, list) // JSON is YAML
	configPath := filepath.Join(r.work, "nfpm.yaml")
	if err := os.WriteFile(configPath, config, 0o644); err != nil {
		return err
	}
	env := []string{"CGO_ENABLED=0", fmt.Sprint("SOURCE_DATE_EPOCH=", r.time.Unix())}
	for _, format := range []string{"deb", "rpm"} {
		if _, err := output(env, "go", "run", "-trimpath", nfpm, "package", "--config", configPath, "--packager", format, "--target", outFolder); err != nil {
			return err
		}
	}
	return nil
}

// stage writes the files under root, and lists where the packages put them.
func stage(root string, files []file) (contents []content, err error) {
	folders := map[string]bool{}
	for _, f := range files {
		entry := content{Source: filepath.Join(root, f.name), Path: f.installed}
		entry.Info.Mode = f.mode()
		if err := os.MkdirAll(filepath.Dir(entry.Source), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(entry.Source, f.data, f.mode()); err != nil {
			return nil, err
		}
		if name, ok := strings.CutPrefix(f.installed, debianZshFolder); ok {
			moved := entry
			entry.Packager, moved.Packager, moved.Path = "deb", "rpm", fedoraZshFolder+name
			contents = append(contents, moved)
		}
		contents = append(contents, entry)
		for folder := path.Dir(f.installed); strings.HasPrefix(folder+"/", docFolder); folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	// rpm removes only the folders that a package names.
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		entry := content{Path: folder, Type: "dir"}
		entry.Info.Mode = 0o755
		contents = append(contents, entry)
	}
	return contents, nil
}
