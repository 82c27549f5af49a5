package html

import (
	"encoding/json"
)

// The bytes that each part of a page may take. With the assets, any one page's parts stay under 10 MB.
const (
	ruleBytes    = 400_000
	traceBytes   = 1_400_000
	missingBytes = 100_000
	totalBytes   = 250_000
	findingBytes = 1_500_000
	frameBytes   = 4_000_000
	plotBytes    = 2_000_000
	tableBytes   = 3_000_000
	testBytes    = 8_000_000
)

// budget is the bytes of JSON that remain.
type budget int

// take pays for a value if it fits.
func (b *budget) take(value any) bool {
	if *b <= 0 {
		return false
	}
	data, err := json.Marshal(value)
	return err == nil && b.spend(len(data)+1)
}

func (b *budget) spend(bytes int) bool {
	if budget(bytes) > *b {
		return false
	}
	*b -= budget(bytes)
	return true
}
