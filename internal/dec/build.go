package dec

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/encode"
)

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

// The header of a whole message, and the one that holds a message's bytes in a packet.
const messageHeader, payloadHeader = "msg", "payload"

// Encode lays out headers with no frame around them. Those of a message come with what carries them in it.
func (p *Program) Encode(settings []Setting) ([]byte, error) {
	return p.encoder().Bytes(settings, p.Header(messageHeader))
}

// withMessageAsPayload replaces the settings of a message's headers by one of the payload.
func (p *Program) withMessageAsPayload(settings []Setting) (outer []Setting, err error) {
	var inner []Setting
	for _, s := range settings {
		h := p.Header(s.HeaderName())
		if h != nil && p.encoder().LiesOnlyIn(p.Header(messageHeader), h) {
			inner = append(inner, s)
		} else {
			outer = append(outer, s)
		}
	}
	if inner == nil {
		return outer, nil
	}
	if slices.ContainsFunc(outer, func(s Setting) bool { return s.HeaderName() == payloadHeader }) {
		return nil, fmt.Errorf("payload cannot be set, because %s lies there; leave one of them out", inner[0].HeaderName())
	}
	data, err := p.Encode(inner)
	return append(outer, Setting{Path: payloadHeader, Kind: SetBytes, Bytes: data}), err
}

// Build lays out a frame with these headers and values, and adds the carriers that they need. The headers of a
// message become its payload. Prefer lists the carriers to use where there is a choice, outermost first.
func (p *Program) Build(settings []Setting, prefer ...string) (Built, error) {
	settings, err := p.withMessageAsPayload(settings)
	if err != nil {
		return Built{}, err
	}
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
