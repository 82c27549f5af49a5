package slurm

import (
	"reflect"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

func TestASeriesReachesItsNodeWhole(t *testing.T) {
	series := hw.Series{Name: "a b*", Files: []hw.SeriesFile{{Path: "a b"}, {Path: "a b3", Missing: 2}}}
	for _, want := range []hw.Series{series, hw.OneFile("a.pcap")} {
		if got := itemOf(want).files(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
