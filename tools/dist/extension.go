package main

import (
	"encoding/json"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A VS Code extension is a zip file: its own files under "extension", a manifest, and a list of their types.

const extensionFolder = "tools/editors/vscode"

const extensionManifest = `<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="%s" Version="%s" Publisher="%s"/>
    <DisplayName>%[1]s</DisplayName>
    <Description>%[4]s</Description>
    <Properties><Property Id="Microsoft.VisualStudio.Code.Engine" Value="%s"/></Properties>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/></Assets>
</PackageManifest>
`

// shipExtension writes the extension, with the libraries that its lock file names.
func (r *release) shipExtension() error {
	folder := filepath.Join(r.work, "extension")
	files, err := extensionFiles(os.DirFS(extensionFolder), false)
	if err != nil {
		return err
	}
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	for _, f := range append(files, file{name: "LICENSE.txt", data: licence}) {
		if err := os.WriteFile(filepath.Join(folder, f.name), f.data, 0o644); err != nil {
			return err
		}
	}
	if _, err := output(nil, "npm", "ci", "--prefix", folder, "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"); err != nil {
		return err
	}
	archive, err := packExtension(os.DirFS(folder), r.version[1:], r.time)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(outFolder, "ibscript-"+r.version[1:]+".vsix"), archive, 0o644)
}

// extensionFiles leaves out hidden files, and declarations of types.
func extensionFiles(folder fs.FS, withLibraries bool) (files []file, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "node_modules" && !withLibraries:
			return fs.SkipDir
		case !entry.Type().IsRegular(), strings.HasPrefix(entry.Name(), "."), strings.HasSuffix(name, ".d.ts"):
			return nil
		}
		data, err := fs.ReadFile(folder, name)
		files = append(files, file{name: name, data: data})
		return err
	})
	return files, err
}

func packExtension(folder fs.FS, version string, modified time.Time) ([]byte, error) {
	files, err := extensionFiles(folder, true)
	if err != nil {
		return nil, err
	}
	version, _, _ = strings.Cut(version, "+")
	var about struct {
		Name, Publisher, Description string
		Engines                      struct{ VSCode string }
	}
	endings := map[string]bool{".vsixmanifest": true}
	for i, f := range files {
		if f.name == "package.json" {
			files[i].data = regexp.MustCompile(`"version": "[^"]*"`).ReplaceAllLiteral(f.data, fmt.Appendf(nil, `"version": %q`, version))
			err = json.Unmarshal(f.data, &about)
		}
		files[i].name, endings[path.Ext(f.name)] = "extension/"+f.name, true
	}
	if err != nil {
		return nil, err
	}
	delete(endings, "")
	types := []byte(`<?xml version="1.0" encoding="utf-8"?>` + "\n" + `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">`)
	for _, ending := range slices.Sorted(maps.Keys(endings)) {
		types = fmt.Appendf(types, `<Default Extension="%s" ContentType="application/octet-stream"/>`, html.EscapeString(ending))
	}
	manifest := fmt.Appendf(nil, extensionManifest, about.Name, version, about.Publisher, html.EscapeString(about.Description), html.EscapeString(about.Engines.VSCode))
	files = append(files, file{name: "extension.vsixmanifest", data: manifest}, file{name: "[Content_Types].xml", data: append(types, "</Types>\n"...)})
	return zipFile("", files, modified)
}
