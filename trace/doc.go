// Package trace gives random access to a capture that has been read once.
//
// An [Index] takes part in a run, beside a script or alone, and keeps what the run learns: where the
// frames lie, what the trackers say of each packet, the events above the packets, the findings and the
// conversations. Its [Trace] then gives any of them without reading the capture from its start.
//
// [Trace.Matches], [Trace.Find] and [Scan] search it on all cores. With [Options.Browse], [Index.Snapshot] gives
// the trace while the run goes on, and a [Cache] keeps it for another process.
//
// The index lies in the temporary folder and goes away when it is closed. It holds no copy of a plain
// pcap, pcapng or ERF file, which therefore must stay where it is. Of any other source it keeps the
// frames too, compressed.
//
// The package knows no protocol. What makes a conversation is part of [runtime.Config].
package trace
