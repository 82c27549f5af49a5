package host

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
)

// SetupText returns the parameters and every file of the script, for a recording to carry.
func (s *Script) SetupText() (comments []string) {
	for _, name := range slices.Sorted(maps.Keys(s.options.Params)) {
		comments = append(comments, "parameter "+name+"="+s.options.Params[name])
	}
	for _, name := range slices.Sorted(maps.Keys(s.files.ByName)) {
		comments = append(comments, "setup "+name+":\n"+s.files.ByName[name].Text())
	}
	return comments
}

// Digest hashes all that decides how the script reads and judges a trace, but for the Go code.
func (s *Script) Digest() string {
	var all strings.Builder
	s.files.Program.Describe(&all)
	env, o := s.env, s.options
	fmt.Fprintf(&all, "%#v", []any{o.Policy, o.MaxKeys, env.Stated, env.Subject, env.Identity, env.Conversations, env.Payload})
	for _, m := range s.mains {
		fmt.Fprintf(&all, "%q", m.Source.Name)
	}
	return digest(append(s.SetupText(), all.String()))
}

func digest(parts []string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Fingerprint hashes the parts of a setup. A user's files count by their text, wherever they lie.
// Shipped ones count by their name and the patterns that they make, so that a release may reword them.
func (r *Run) Fingerprint() (map[string]string, error) {
	s := r.script
	var scripts, params, decoders []string
	for name, m := range s.files.ByName {
		if !scriptpath.IsShipped(name) {
			scripts = append(scripts, m.Text())
		} else if slices.Contains(s.mains, m) {
			scripts = append(scripts, name)
		}
	}
	for name, value := range s.options.Params {
		params = append(params, name+"="+value)
	}
	for file := range s.files.Decoders {
		if scriptpath.IsShipped(file) {
			continue
		}
		source, err := s.files.Finder.Read(file)
		if err != nil {
			return nil, err
		}
		decoders = append(decoders, source.Text)
	}
	var patterns strings.Builder
	for _, w := range r.Patterns.AllWatchers() {
		w.Outline(&patterns)
	}
	prints := map[string]string{}
	for name, parts := range map[string][]string{"scripts": scripts, "parameters": params, "decoders": decoders, "patterns": {patterns.String()}} {
		slices.Sort(parts)
		prints[name] = digest(parts)
	}
	return prints, nil
}
