// Package transport follows connected queue pairs: it pairs them, keeps each direction's
// PSNs, assembles messages, and gathers each disturbance into an episode. It states facts and judges nothing.
//
// A flow is the packets from one address to a queue pair at another. It carries the
// requests of its sender, and the responses to the requests of its peer flow.
//
// Start at take in tracker.go, through which every packet passes. The other files have a job each:
//
//	reading, packet          what is read of a frame
//	flow, flowmap, conn      flows, and the connections that they make
//	directions, copies       what the capture holds: which ways, and which frames twice
//	pairing, handshake, ids  who is connected to whom, and under which conn.id
//	offers, grants           pairing by offered buffers, and what the tracker of NCCL is shown
//	lifetime, resume         new uses of a queue pair, and a recorder's restart
//	requests, history        a request's place among those before it
//	responses, acks, reads   a response's way to its request, and what it acknowledges
//	episode, recovery        losses, NAKs and resends
//	spray, holes, sampling   packets out of order, and gaps by the thousand
//	stray, unsent, silence   responses without requests, and requests without responses
//	message, completion      messages
//	waiting                  their packets that wait behind a gap
//	facts, fields, emit      what listeners are given
//	upper                    what a protocol above is given
//	limits                   bounds on memory
package transport
