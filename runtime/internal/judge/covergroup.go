package judge

import (
	"crypto/sha256"
	"encoding/hex"
)

// BinKind says what a hit of a bin means. Only those of an ordinary bin count as coverage.
type BinKind string

// The kinds of bin.
const (
	OrdinaryBin BinKind = ""
	DefaultBin  BinKind = "default"
	IgnoredBin  BinKind = "ignored"
	IllegalBin  BinKind = "illegal"
)

// Bin counts the samples that fell into it.
type Bin struct {
	Name string
	Kind BinKind
	Hits int
}

// CoverPoint holds the bins of a point, or of a cross of points.
type CoverPoint struct {
	Name             string
	Crosses          []string
	AtLeast, Unknown int
	Bins             []Bin
}

// CoverGroup is what one covergroup has counted. Its rule has the samples, and the hits of illegal bins.
type CoverGroup struct {
	*Rule
	// Plan is the same for two groups only if their bins mean the same.
	Plan string
	Goal float64
	// OfRule says that it stands for the calls of cover on a rule, with a point of one bin for each.
	OfRule bool
	Points []*CoverPoint
}

// Digest shortens the spelling of a plan.
func Digest(plan string) string {
	sum := sha256.Sum256([]byte(plan))
	return hex.EncodeToString(sum[:8])
}
