package main

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/ibscript/ibscript/internal/testenv"
)

var sample = []file{
	{name: "ibscript", installed: "/usr/bin/ibscript", data: []byte("program"), executable: true},
	{name: "completions/zsh/_ibscript", installed: debianZshFolder + "_ibscript"},
	document("docs/cli.md", []byte("manual")),
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVersions(t *testing.T) {
	const untagged = "v0.0.0-20260102030405-0123456789ab+dirty"
	for text, want := range map[string]string{
		"1.2.3": "v1.2.3", "v1.2.3-rc.1": "v1.2.3-rc.1", untagged: untagged,
		"(devel)": "", "1.2": "", "v1.2.3 -X a=b": "", "1.2.3-../x": "",
	} {
		if got, err := parseVersion(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestSourceTime(t *testing.T) {
	commit := []debug.BuildSetting{{Key: "vcs.time", Value: "1970-01-02T00:00:00Z"}}
	for epoch, want := range map[string]int64{"": 86400, "7": 7} {
		if got, err := sourceTime(epoch, commit); err != nil || got.Unix() != want {
			t.Errorf("%q: got %v and %v, want second %d", epoch, got, err, want)
		}
	}
	if _, err := sourceTime("today", commit); err == nil {
		t.Error("a word was taken as a time")
	}
}

func TestChoosingTargets(t *testing.T) {
	if got, _ := chooseTargets([]string{"linux-arm64-static"}); !slices.Equal(got, []target{{"linux", "arm64", true}}) {
		t.Errorf("got %v", got)
	}
	if _, err := chooseTargets([]string{"linux"}); err == nil || !strings.Contains(err.Error(), "linux-amd64") {
		t.Errorf("got %v, want the choices", err)
	}
}

func TestTarAndSha256sumReadOurFiles(t *testing.T) {
	folder := t.TempDir()
	archive, err := tarball("top", sample, time.Unix(86400, 0))
	succeed(t, err)
	succeed(t, os.WriteFile(filepath.Join(folder, "a.tar.gz"), archive, 0o644))
	succeed(t, writeChecksums(folder))
	for _, line := range [][]string{{"sha256sum", "-c", "SHA256SUMS"}, {"tar", "-xpzf", "a.tar.gz"}} {
		cmd := exec.Command(testenv.Program(t, line[0]), line[1:]...)
		cmd.Dir = folder
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	info, err := os.Stat(filepath.Join(folder, "top", "ibscript"))
	succeed(t, err)
	if info.Mode() != 0o755 || info.Size() != 7 || info.ModTime().Unix() != 86400 {
		t.Errorf("the program has mode %v, %d bytes and time %v", info.Mode(), info.Size(), info.ModTime())
	}
}

func TestZip(t *testing.T) {
	archive, err := zipFile("top", sample, time.Unix(1e9, 0))
	succeed(t, err)
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	succeed(t, err)
	succeed(t, fstest.TestFS(reader, "top/ibscript", "top/docs/cli.md"))
}

func TestDocumentsHoldTheManualAndNoGo(t *testing.T) {
	files, err := documents(os.DirFS(testenv.Root(t)))
	succeed(t, err)
	for name, want := range map[string]bool{"LICENSE": true, "docs/fields/README.md": true, "docs/images/report.png": true, "sim/ibscript.py": true, "scripts/scripts.go": false} {
		if got := slices.ContainsFunc(files, func(f file) bool { return f.name == name }); got != want {
			t.Errorf("%s is shipped: %v", name, got)
		}
	}
}

func TestPackageContents(t *testing.T) {
	contents, err := stage(t.TempDir(), sample)
	succeed(t, err)
	var got []string
	for _, c := range contents {
		got = append(got, c.Packager+c.Type+" "+c.Path)
	}
	if want := []string{
		" /usr/bin/ibscript", "rpm /usr/share/zsh/site-functions/_ibscript", "deb /usr/share/zsh/vendor-completions/_ibscript",
		" /usr/share/doc/ibscript/docs/cli.md", "dir /usr/share/doc/ibscript", "dir /usr/share/doc/ibscript/docs",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindingLicences(t *testing.T) {
	root := t.TempDir()
	succeed(t, os.CopyFS(root, fstest.MapFS{
		"LICENSE": {}, "used/LICENSE.txt": {}, "used/license.go": {}, "used/web/COPYING": {}, "unused/LICENSE": {}, "bare/a.go": {},
	}))
	p := goPackage{Root: root, Dir: filepath.Join(root, "used"), EmbedFiles: []string{"web/COPYING", "web/a.js"}}
	for module, want := range map[goModule][]string{
		{Path: "m", Version: "v1"}: {"m v1: LICENSE", "m v1: used/LICENSE.txt", "m v1: used/web/COPYING"},
		{Path: "ours", Main: true}: {"ours: used/web/COPYING"},
	} {
		p.Module = &module
		found, err := p.licenceFiles()
		succeed(t, err)
		if got := slices.Sorted(maps.Keys(found)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	bare := filepath.Join(root, "bare")
	if _, err := (goPackage{Root: bare, Dir: bare, Module: &goModule{Path: "m"}}).licenceFiles(); err == nil {
		t.Error("a module without a licence was accepted")
	}
}

func TestTheExtensionHoldsWhatItsManifestNames(t *testing.T) {
	archive, err := packExtension(os.DirFS(filepath.Join(testenv.Root(t), extensionFolder)), "1.2.3-rc.1+dirty", time.Unix(1e9, 0))
	succeed(t, err)
	packed, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	succeed(t, err)
	description, err := fs.ReadFile(packed, "extension/package.json")
	succeed(t, err)
	named := regexp.MustCompile(`"\./([^"]+)"`).FindAllSubmatch(description, -1)
	if len(named) == 0 || !bytes.Contains(description, []byte(`"version": "1.2.3-rc.1"`)) {
		t.Errorf("package.json is\n%s", description)
	}
	for _, name := range named {
		_, err := fs.Stat(packed, "extension/"+string(name[1]))
		succeed(t, err)
	}
	text, err := fs.ReadFile(packed, "extension.vsixmanifest")
	succeed(t, err)
	var manifest struct {
		Identity struct {
			Version string `xml:",attr"`
		} `xml:"Metadata>Identity"`
	}
	succeed(t, xml.Unmarshal(text, &manifest))
	if manifest.Identity.Version != "1.2.3-rc.1" {
		t.Errorf("the manifest is\n%s", text)
	}
}
