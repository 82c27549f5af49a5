package dec

import "github.com/ibscript/ibscript/internal/dec/encode"

type (
	// Setting gives one field a value. Its Path is "bth.psn", "payload" (a header of one field),
	// "fans.fans[1].rpm" or "ip[0].src"; with the kind [SetHeader] it only asks for a header. Kind says which
	// value counts. Text is an enum's member, flags joined by "|", an address, or text. With Negative,
	// Number is the magnitude.
	Setting = encode.Setting
	// SettingKind says which value of a [Setting] counts.
	SettingKind = encode.Kind
)

// The kinds of [Setting].
const (
	SetHeader = encode.SetHeader
	SetNumber = encode.SetNumber
	SetText   = encode.SetText
	SetBytes  = encode.SetBytes
)

// Built is a frame with its pcap link type.
type Built struct {
	Data     []byte
	LinkType uint32
}

// Build lays out a frame with these headers and values, and adds the carriers that they need.
// Prefer lists the carriers to use where there is a choice, outermost first.
func (p *Program) Build(settings []Setting, prefer ...string) (Built, error) {
	data, linkType, err := p.encoder().Frame(settings, prefer)
	return Built{data, linkType}, err
}

// Edit returns a copy of a frame with some fields changed. With fix, the lengths, pad and CRCs that
// were right before are made right again unless they are set. Without it, only the named fields change.
func (p *Program) Edit(frame Built, settings []Setting, fix bool) (Built, error) {
	data, err := p.encoder().Edit(frame.Data, frame.LinkType, settings, fix)
	if err != nil {
		return Built{}, err
	}
	return Built{data, frame.LinkType}, nil
}
