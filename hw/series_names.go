package hw

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	decimalDigits = "0123456789"
	// dumpcap and editcap write a number of five digits, which goes round, and a date of fourteen.
	numberDigits, numberCycle, dateDigits = 5, 100000, 14
)

// numberedName is a path as a capture program may have made it.
type numberedName struct {
	// pattern has a star for what differs within a series. It leaves out the ending of a compressed file.
	pattern string
	number  int
	digits  string // of tcpdump's number, which its first file lacks unless -W is given
	date    string // empty in tcpdump's names
}

// parseName takes any name that is not dumpcap's or editcap's for one of tcpdump's.
func parseName(path string) numberedName {
	folder, name := filepath.Split(filepath.Clean(path))
	if ending := filepath.Ext(name); slices.Contains([]string{".gz", ".zst", ".xz", ".bz2", ".lz4"}, ending) {
		name = strings.TrimSuffix(name, ending)
	}
	for _, ending := range []string{filepath.Ext(name), ""} {
		words := strings.Split(strings.TrimSuffix(name, ending), "_")
		if len(words) < 3 {
			continue
		}
		number, date := words[len(words)-2], words[len(words)-1]
		if len(number) == dateDigits { // dumpcap -b nametimenum:2
			number, date = date, number
		}
		if len(number) == numberDigits && len(date) == dateDigits && strings.Trim(number+date, decimalDigits) == "" {
			n, _ := strconv.Atoi(number) // they are digits
			return numberedName{pattern: folder + strings.Join(words[:len(words)-2], "_") + "_*" + ending, number: n, date: date}
		}
	}
	stem := strings.TrimRight(name, decimalDigits)
	n, err := strconv.ParseUint(name[len(stem):], 10, 24)
	if err != nil {
		stem, n = name, 0
	}
	return numberedName{pattern: folder + stem + "*", number: int(n), digits: name[len(stem):]}
}

// followsEnding reports whether tcpdump's number comes after an ending such as ".pcap", where no person would put one.
func (n numberedName) followsEnding() bool {
	ending := strings.ToLower(filepath.Ext(strings.TrimSuffix(n.pattern, "*")))
	return slices.Contains([]string{".pcap", ".pcapng", ".cap", ".dump", ".dmp", ".erf"}, ending)
}

// isDatedWithin reports whether the name's date lies between two times, in some time zone, as it does if the file was begun then.
func (n numberedName) isDatedWithin(from, to int64) bool {
	const zoneStep, furthestZone, margin = 15 * 60 * second, 14 * 3600 * second, 2 * second
	date, err := time.Parse("20060102150405", n.date)
	if err != nil || date.UnixNano() < from-furthestZone-margin || date.UnixNano() > to+furthestZone+margin {
		return false
	}
	after := ((date.UnixNano()-from+margin)%zoneStep + zoneStep) % zoneStep
	return after <= to-from+2*margin
}

func byNumber(a, b *candidate) int { return cmp.Compare(a.number, b.number) }

func byDate(a, b *candidate) int { return cmp.Or(cmp.Compare(a.date, b.date), byNumber(a, b)) }
