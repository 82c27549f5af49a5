package wire

// PSNDiff returns how far a is ahead of b on the circle of 24-bit PSNs, from -2^23 to 2^23-1.
func PSNDiff(a, b uint64) int64 {
	const unused = 64 - 24
	return int64((a-b)<<unused) >> unused
}
