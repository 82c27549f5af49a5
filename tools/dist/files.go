package main

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	docFolder = "/usr/share/doc/ibscript/"
	udevRule  = "tools/packaging/70-ibscript.rules"
)

// file is one file of a release.
type file struct {
	name       string // in an archive
	installed  string // by a package
	data       []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

func document(name string, data []byte) file {
	return file{name: name, installed: docFolder + name, data: data}
}

// files returns all that the target ships.
func (r *release) files(t target) ([]file, error) {
	built, err := r.build(t)
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(built)
	if err != nil {
		return nil, err
	}
	notices, err := licences(t)
	if err != nil {
		return nil, err
	}
	files := append([]file{
		{name: t.program(), installed: "/usr/bin/ibscript", data: program, executable: true},
		document("THIRD-PARTY-LICENSES", notices),
	}, r.shared...)
	if t.os == "windows" {
		files = slices.DeleteFunc(files, func(f file) bool { return strings.HasPrefix(f.name, "man/") })
	}
	if t.linuxWithUSB() {
		rule, err := os.ReadFile(udevRule)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name: udevRule, installed: "/usr/lib/udev/rules.d/" + path.Base(udevRule), data: rule})
	}
	return files, nil
}

func (r *release) sharedFiles(hostProgram string) ([]file, error) {
	docs, err := documents(os.DirFS("."))
	if err != nil {
		return nil, err
	}
	scripts, err := completions(hostProgram)
	if err != nil {
		return nil, err
	}
	pages, err := r.manPages()
	return slices.Concat(docs, scripts, pages), err
}

// documents returns the manual, the shipped scripts and the files for test benches. They keep their places, so that links hold.
func documents(tree fs.FS) (files []file, err error) {
	for _, root := range []string{"LICENSE", "README.md", "CONTRIBUTING.md", "docs", "scripts", "sim", "tools/editors"} {
		err := fs.WalkDir(tree, root, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && slices.Contains([]string{"__pycache__", "sim_build"}, entry.Name()) {
				return fs.SkipDir
			}
			if err != nil || entry.IsDir() || path.Ext(name) == ".go" || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			data, err := fs.ReadFile(tree, name)
			files = append(files, document(name, data))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func completions(program string) (files []file, err error) {
	for _, shell := range []struct{ name, script, folder string }{
		{"bash", "ibscript", "/usr/share/bash-completion/completions/"},
		{"zsh", "_ibscript", debianZshFolder},
		{"fish", "ibscript.fish", "/usr/share/fish/vendor_completions.d/"},
	} {
		script, err := output(nil, program, "completion", shell.name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name: path.Join("completions", shell.name, shell.script), installed: shell.folder + shell.script, data: script})
	}
	return files, nil
}

func (r *release) manPages() (files []file, err error) {
	folder := filepath.Join(r.work, "man")
	if err := os.Mkdir(folder, 0o755); err != nil {
		return nil, err
	}
	if _, err := host.goTool("run", mainPackage+"/internal/manpages", folder, r.version, r.time.Format(time.DateOnly)); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		page, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		page, err = compress(page)
		if err != nil {
			return nil, err
		}
		name := "man/man1/" + entry.Name() + ".gz"
		files = append(files, file{name: name, installed: "/usr/share/" + name, data: page})
	}
	return files, nil
}
