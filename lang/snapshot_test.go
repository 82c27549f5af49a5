package lang_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/lang"
)

func TestASnapshotChangesNothingButSpeed(t *testing.T) {
	original := lang.Source{Name: "fans.dec", Text: fans}
	snapshot, err := lang.Snapshot(original)
	if err != nil {
		t.Fatal(err)
	}
	edited := lang.Source{Name: "fans.dec", Text: strings.Replace(fans, "rpm ", "rps ", 1)}
	for _, source := range []lang.Source{original, edited} {
		for _, given := range [][]byte{snapshot, snapshot[:len(snapshot)/2]} {
			plain, err := lang.Compile(lang.Options{}, source)
			if err != nil {
				t.Fatal(err)
			}
			quick, err := lang.Compile(lang.Options{Snapshot: given}, source)
			if err != nil || !reflect.DeepEqual(plain.Headers(), quick.Headers()) {
				t.Errorf("the programs differ (%v)", err)
			}
		}
	}
	compile := func(options lang.Options) float64 {
		return testing.AllocsPerRun(2, func() { _, _ = lang.Compile(options, original) })
	}
	if quick, plain := compile(lang.Options{Snapshot: snapshot}), compile(lang.Options{}); quick > plain*2/3 {
		t.Errorf("%v allocations with the snapshot and %v without: it was not used", quick, plain)
	}
}
