package stats

import "slices"

// load is a volume with what the rates need besides.
type load struct {
	Volume
	trouble
	onLinks linkBytes // only with a link rate
}

func (v *Volume) add(other Volume) {
	v.Frames, v.Bytes, v.Payload = v.Frames+other.Frames, v.Bytes+other.Bytes, v.Payload+other.Payload
}

func (l *load) merge(other *load) {
	l.Volume.add(other.Volume)
	l.trouble.add(other.trouble)
	l.onLinks.add(other.onLinks, 1)
}

func (l *load) weight() int { return l.Frames }

func (l *load) clone() load {
	copied := *l
	copied.onLinks = slices.Clone(l.onLinks)
	return copied
}

func (l *load) since(earlier *load) load {
	between := load{Volume: Volume{l.Frames - earlier.Frames, l.Bytes - earlier.Bytes, l.Payload - earlier.Payload}, onLinks: slices.Clone(l.onLinks)}
	between.onLinks.add(earlier.onLinks, -1)
	return between
}
