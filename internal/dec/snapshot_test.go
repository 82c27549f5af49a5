package dec_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

func TestASnapshotChangesNothingButSpeed(t *testing.T) {
	original := dec.Source{Name: "fans.dec", Text: fans}
	snapshot, err := dec.Snapshot(original)
	if err != nil {
		t.Fatal(err)
	}
	edited := dec.Source{Name: "fans.dec", Text: strings.Replace(fans, "rpm ", "rps ", 1)}
	for _, source := range []dec.Source{original, edited} {
		for _, given := range [][]byte{snapshot, snapshot[:len(snapshot)/2]} {
			plain, err := dec.Compile(dec.Options{}, source)
			if err != nil {
				t.Fatal(err)
			}
			quick, err := dec.Compile(dec.Options{Snapshot: given}, source)
			if err != nil || !reflect.DeepEqual(plain.Headers(), quick.Headers()) {
				t.Errorf("the programs differ (%v)", err)
			}
		}
	}
	compile := func(options dec.Options) float64 {
		return testing.AllocsPerRun(2, func() { _, _ = dec.Compile(options, original) })
	}
	if quick, plain := compile(dec.Options{Snapshot: snapshot}), compile(dec.Options{}); quick > plain*2/3 {
		t.Errorf("%v allocations with the snapshot and %v without: it was not used", quick, plain)
	}
}
