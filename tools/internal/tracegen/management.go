package tracegen

import (
	"bufio"
	"embed"
	"encoding/binary"
	"io"
	"io/fs"
)

// The captures are of smpquery, saquery and perfquery, asking OpenSM and a fabric that ibsim simulates.
//
//go:embed management/*.pcap
var captures embed.FS

// Management returns a trace of native InfiniBand that repeats three small captures of management traffic.
func Management(frames int) Spec { return Spec{Frames: frames, Management: true} }

// MADFacts says what the management datagrams of a trace hold. Sums wrap around.
type MADFacts struct {
	TIDSum       int
	HeaderSum    int // of the class, method, TID, attribute and modifier
	BigNodes     int // NodeInfo responses with more than two ports
	CounterPolls int // responses that hold PortCounters or PortCountersExtended
}

const pcapHeaderSize, recordHeaderSize, erfHeaderSize = 24, 16, 16

// erfRecords returns the records of all the captures.
func erfRecords() (records [][]byte, err error) {
	names, err := fs.Glob(captures, "management/*")
	for _, name := range names {
		data, err := captures.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for data = data[pcapHeaderSize:]; len(data) > 0; {
			end := recordHeaderSize + binary.LittleEndian.Uint32(data[8:])
			records, data = append(records, data[recordHeaderSize:end]), data[end:]
		}
	}
	return records, err
}

func (f *MADFacts) add(packet []byte) {
	const lrhBTHAndDETH, grhSize, hasGRH = 8 + 12 + 8, 40, 3
	const getResp, nodeInfo, numPorts = 0x81, 0x11, 64 + 3
	mad := packet[lrhBTHAndDETH:]
	if packet[1]&3 == hasGRH {
		mad = mad[grhSize:]
	}
	class, method, attribute := mad[1], mad[3], binary.BigEndian.Uint16(mad[16:])
	tid := int(binary.BigEndian.Uint64(mad[8:]))
	f.TIDSum += tid
	f.HeaderSum += int(class) + int(method) + tid + int(attribute) + int(binary.BigEndian.Uint32(mad[20:]))
	if isSMP := class&0x7f == 1; isSMP && method == getResp && attribute == nodeInfo && mad[numPorts] > 2 {
		f.BigNodes++
	}
	const performance, portCounters, portCountersExtended = 4, 0x12, 0x1d
	succeeded := method == getResp && binary.BigEndian.Uint16(mad[4:]) == 0
	if class == performance && succeeded && (attribute == portCounters || attribute == portCountersExtended) {
		f.CounterPolls++
	}
}

func writeManagement(w io.Writer, frames int) (Facts, error) {
	const linkERF, gap = 197, 20_000
	records, err := erfRecords()
	if err != nil {
		return Facts{}, err
	}
	out, facts := bufio.NewWriterSize(w, 256<<10), Facts{Frames: frames}
	if _, err := out.Write(appendWords(fileHeader()[:pcapHeaderSize-4], linkERF)); err != nil {
		return Facts{}, err
	}
	var record []byte
	for i := range frames {
		erf, now := records[i%len(records)], int64(startSeconds*1e9)+int64(i)*gap
		binary.LittleEndian.PutUint64(erf, uint64(now/1e9)<<32|uint64(now%1e9)<<32/1e9)
		facts.add(erf[erfHeaderSize:])
		record = appendRecord(record[:0], now, erf)
		if _, err := out.Write(record); err != nil {
			return Facts{}, err
		}
	}
	return facts, out.Flush()
}
