package cli

import (
	"errors"

	"github.com/ibscript/ibscript/stdlib"
)

// specRelease is the value of --spec.
type specRelease string

var specReleases = map[specRelease]stdlib.Spec{"1.0": stdlib.Spec10, "1.1": stdlib.Spec11}

func (r *specRelease) String() string { return string(*r) }

func (*specRelease) Type() string { return "release" }

func (r *specRelease) Set(text string) error {
	if _, ok := specReleases[specRelease(text)]; !ok {
		return errors.New("use 1.0, or 1.1 for any later release")
	}
	*r = specRelease(text)
	return nil
}
