package cm

import (
	"time"

	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// The attribute IDs of the CM messages that make and end a connection, or find a datagram service.
const (
	attrREQ = 0x10 + iota
	attrMRA
	attrREJ
	attrREP
	attrRTU
	attrDREQ
	attrDREP
	attrSIDRREQ
	attrSIDRREP
)

// copyDelay is more than a mirror's copy of a message takes to come. Such a copy also has its PSN.
const copyDelay = int64(10 * time.Millisecond)

// moment is a frame and its time. The zero value is none.
type moment struct {
	frame int
	time  int64
}

// queuePair is one at the source of a path that has no destination.
type queuePair struct {
	route.Path
	qp uint32
}

// terms is what a REQ or a SIDR_REQ says of its whole connection.
type terms struct {
	service   uint64
	maxTries  int // 0 if it gives none
	resources int // reads that the client can serve at once
	xrc       bool
	// These say what the capture holds of it.
	hasService, hasResources bool
}

// message is one CM message. A timeout of 0 is one that it does not give.
type message struct {
	moment
	terms                terms
	path                 route.Path
	tid                  uint64
	timeout, peerTimeout int64
	local, remote        uint32
	qp, eecn             uint32 // that it offers or, in a DREQ, names
	startPSN, psn        uint32
	attribute            uint16
	reason               uint16        // of a REJ, or the status of a SIDR_REP
	refusal              *fields.Frame // the frame of one that refuses
	sound, hasQP         bool
	refusesRequest       bool // it is a REJ of a REQ, or a SIDR_REP without success
}

// connection is what the two ends share.
type connection struct {
	terms
	toServer               route.Path // from the client; zero until a message shows which end that is
	crossing               *crossing
	firstFrame, liveFrame  int
	liveQP                 uint32
	live, closing, refused bool
	established            bool // an RTU, data or a DREQ has shown that
	echo                   bool // its REQ is that of a connection which has closed
	requestTID             uint64
}

// crossing is shared by connections whose REQs were open at once, in opposite directions.
type crossing struct{ requests int } // that are not refused

// end is one side of a connection, with the latest REQ, SIDR_REQ, REP or DREQ that it sent.
type end struct {
	*connection
	peer             *end
	wait             *wait  // nil unless it is open
	sent, latest     moment // the first try and the last
	path             route.Path
	tid              uint64
	timeout, allowed int64 // as declared, and as an MRA has left it
	peerTimeout      int64
	tries            int
	id, qp           uint32
	startPSN, psn    uint32
	attribute        uint16
	sound, delayed   bool
	shadowed         bool // a later message along its path has its TID
}

// open reports whether the end's message waits for an answer.
func (e *end) open() bool { return e.wait != nil }

type transaction struct {
	path      route.Path
	tid       uint64
	attribute uint16
}

// wait is an end in the table of those that are open.
type wait = table.Request[transaction, *end]

// commIDs are the communication IDs of a message.
type commIDs struct{ local, remote uint32 }

// context is what earlier messages say of one.
type context struct {
	connection *connection
	previous   *end // whose message it repeats or answers
	prolongs   *end // whose wait this MRA prolongs
	givesUp    *end // whose wait this REJ of its own ends
	reusedID   *connection
	due        *commIDs
	qp, peerQP uint32
	repeat     bool
	offersQP   bool
	skipsREP   bool // it is an RTU or a DREQ of a connection whose REQ has no answer
}
