// Package hw moves frames in and out of capture files. It knows no protocol and no script.
//
// [Open] and [NewReader] stream pcap, pcapng, ERF and ibdiagnet's debug log, plain or compressed.
// [NewWriter] writes pcapng, and [CreateFile] gives it a file that appears whole or not at all.
// [Frames] serves frames from memory, and [OpenBreakout] adds the pins of the breakout board to a capture.
// Package live captures from network ports, and package devices lists what a machine has.
package hw
