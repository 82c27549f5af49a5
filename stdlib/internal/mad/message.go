// Package mad pairs management requests with their responses, and supplies the txn level.
//
// The declaration "transaction mad" says which MADs ask and answer, and gives their key and their time.
// This package adds what no clause can say: the choice among requests that share a key, and RMPP.
package mad

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/pairing"
)

const (
	classSMP      = 0x01
	classSA       = 0x03
	classCM       = 0x07
	classDirected = 0x81

	methodSend         = 0x03
	methodTrap         = 0x05
	methodTrapRepress  = 0x07
	methodGetTableResp = 0x92
	methodGetMultiResp = 0x94
	responseBit        = 0x80

	cmREQ = 0x10
	cmREJ = 0x12
	cmREP = 0x13

	rmppData  = 1
	rmppAck   = 2
	rmppStop  = 3
	rmppAbort = 4

	// segmentPayload is what follows the RMPP header in one MAD, the class's own header included.
	segmentPayload = 220
)

// Head is what a transaction remembers of a MAD.
type Head struct {
	From, To      Address
	Class, Method uint8
	Status        uint16
	Attribute     uint16
	Modifier      uint32
	TID           uint64
	// Route and Content are digests of a directed route and of the attribute, or 0 if they are not known.
	Route, Content uint64
	// RecordSize is the SA's attribute offset in bytes, or negative if it is not known.
	RecordSize int
	// Timeout is as declared.
	Timeout int64
	// Path is a directed route's.
	Path Path
}

// Message is one MAD. Its slices are borrowed.
type Message struct {
	Head
	// Role and Key are as declared.
	Role pairing.Role
	Key  uint64
	PSN  uint32
	// Segment has a Type only if the MAD is part of an RMPP transfer.
	Segment Segment

	Frame *dec.Frame
	// Raw is what the message was read from.
	Raw []byte
}

// Segment is an RMPP header with the data that follows it.
type Segment struct {
	Type, Status uint8
	Last         bool
	Number       uint32
	// Length is the PayloadLength, or an ACK's NewWindowLast.
	Length uint32
	// Header counts the bytes of the class's own that each segment repeats.
	Header int
	// Data may be cut short.
	Data []byte
}

// cmAnswers reports whether one CM message is the reply to another. Those of a connection may all share a TID.
func cmAnswers(request, response uint16) bool {
	if request == cmREQ {
		return response == cmREP || response == cmREJ
	}
	return response == request+1
}

// isCM is false for nil.
func (m *Head) isCM() bool { return m != nil && m.Class == classCM && m.Method == methodSend }

// agree reports whether two digests may be of the same bytes.
func agree(a, b uint64) bool { return a == b || a == 0 || b == 0 }

// repeats reports whether a request may be a retry, or another segment, of an earlier one.
func (m *Head) repeats(earlier *Head) bool {
	return m.Method == earlier.Method && m.Attribute == earlier.Attribute && m.Modifier == earlier.Modifier &&
		agree(m.Route, earlier.Route) && agree(m.Content, earlier.Content)
}

// fit rates a response against a request that has its key: 0 if it cannot be the answer, and more the more alike they are.
func fit(request, response *Head) int {
	switch {
	case !agree(request.Route, response.Route) || request.isCM() != response.isCM():
		return 0
	case request.isCM() && !cmAnswers(request.Attribute, response.Attribute):
		return 0
	case request.Class == classDirected && request.Route == 0 && request.Attribute != response.Attribute:
		return 0 // with the route cut off, it may be for another requester
	case (request.Method == methodTrap) != (response.Method == methodTrapRepress):
		return 1
	case request.Attribute != response.Attribute:
		return 2
	case request.Modifier != response.Modifier:
		return 3
	case request.Method == methodTrap && request.Content == response.Content: // a repress echoes its trap
		return 5
	}
	return 4
}

// key is what a request and its response share.
type key struct {
	requester, responder [16]byte
	declared             uint64
	class                uint64 // a whole word, so that the key hashes in one piece
}

func (m *Message) key(fromRequester bool) key {
	k := key{declared: m.Key, class: uint64(m.Class)}
	switch {
	case m.Class == classDirected: // its LIDs are mostly permissive, and the route names the peer
	case fromRequester:
		k.requester, k.responder = m.From.IP, m.To.IP
	default:
		k.requester, k.responder = m.To.IP, m.From.IP
	}
	return k
}
