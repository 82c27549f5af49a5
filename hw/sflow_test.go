package hw_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ibscript/ibscript/hw"
)

func datagramTo(port uint16, data []byte) []byte {
	ip := join([]byte{0x45, 0}, big.u16(uint16(28+len(data))), big.u32(0, 0x40110000, 0x0a000009, 0x0a000001))
	return join(payload(12), big.u16(0x0800), ip, big.u16(50000), big.u16(port), big.u16(uint16(8+len(data))), big.u16(0), data)
}

func tagged(format uint32, body ...[]byte) []byte {
	return join(big.u32(format, uint32(len(join(body...)))), join(body...))
}

// sampledRoCE is the start of a write with a PSN.
func sampledRoCE(psn uint32) []byte {
	return datagramTo(4791, join(big.u32(0x0700ffff, 0x12, psn), payload(1028)))[:126]
}

// flowSample has a record of the switch's VLANs before that of the header.
func flowSample(expanded bool, port, rate, psn uint32) []byte {
	records := join(big.u32(2), tagged(1001, big.u32(5, 3, 5, 3)), tagged(1, big.u32(1, 1086, 4, 126), pad(sampledRoCE(psn))))
	if expanded {
		return tagged(3, big.u32(psn, 0, port, rate, 99, 0, 0, port, 0, 8), records)
	}
	return tagged(1, big.u32(psn, port, rate, 99, 0, port, 8), records)
}

func sflow(port uint16, agent []byte, samples ...[]byte) []byte {
	return datagramTo(port, join(big.u32(5, uint32(1+len(agent)/16)), agent, big.u32(0, 1, 1000, uint32(len(samples))), join(samples...)))
}

func pcapOf(frames ...[]byte) []byte {
	file := little.pcapHeader(0xa1b2c3d4, 65535, hw.LinkEthernet)
	for i, data := range frames {
		file = append(file, little.pcapRecord(uint32(i), data)...)
	}
	return file
}

var (
	leaf          = []byte{10, 0, 0, 9}
	counterSample = tagged(2, big.u32(1, 3, 0))
	collected     = pcapOf(
		datagramTo(53, payload(30)),
		sflow(6343, leaf, flowSample(false, 3, 4096, 1), counterSample, flowSample(true, 4, 512, 2)),
		sflow(6343, leaf, counterSample),
		sflow(6343, payload(16), flowSample(false, 3, 4096, 3), flowSample(false, 3, 4096, 4)),
	)
)

func rates(frames []hw.Frame) (list []int) {
	for _, f := range frames {
		list = append(list, f.Sampling())
	}
	return list
}

func TestSFlowSamplesBecomeFrames(t *testing.T) {
	frames := mustRead(t, collected)
	if got, want := rates(frames), []int{0, 4096, 512, 0, 4096, 4096}; !slices.Equal(got, want) {
		t.Fatalf("rates %v, want %v", got, want)
	}
	f := frames[2]
	if !bytes.Equal(f.Data, sampledRoCE(2)) || f.Length != 1082 || f.Time != epoch*second+1000 || f.Comments[0] != "sFlow sample, 1 in 512, from 10.0.0.9 port 4, in record 2" {
		t.Errorf("got %+v", f)
	}
	if got := [...]int{frames[1].Channel, f.Channel, frames[4].Channel, frames[5].Channel}; got != [...]int{0, 1, 2, 2} {
		t.Errorf("channels %v", got)
	}
	for compression := range compressors {
		sameFrames(t, mustRead(t, compress(t, compression, collected)), frames)
	}
	trickled, _, err := readFrom(t, iotest.OneByteReader(bytes.NewReader(collected)))
	check(t, err)
	sameFrames(t, trickled, frames)
	sameFrames(t, mustRead(t, write(t, frames)), frames)
}

func TestSFlowAgreesWithTshark(t *testing.T) {
	var psns, ours []string
	for _, f := range mustRead(t, collected) {
		if f.Sampling() > 0 {
			psns, ours = append(psns, fmt.Sprint(f.Data[53])), append(ours, fmt.Sprint(f.Sampling()))
		}
	}
	path := save(t, "sflow.pcap", collected)
	for field, want := range map[string][]string{"infiniband.bth.psn": psns, "sflow.flow_sample.sampling_rate": ours} {
		got := strings.Fields(strings.ReplaceAll(run(t, "tshark", "-r", path, "-T", "fields", "-e", field), ",", " "))
		if !slices.Equal(got, want) {
			t.Errorf("%s: tshark has %v, we have %v", field, got, want)
		}
	}
}

func TestWhichDatagramsAreUnpacked(t *testing.T) {
	two := [][]byte{flowSample(false, 3, 7, 1), flowSample(false, 3, 7, 2)}
	usual, moved := sflow(6343, leaf, two...), sflow(9999, leaf, two...)
	after := func(others int) [][]byte { return append(slices.Repeat([][]byte{payload(60)}, others), usual) }
	for name, c := range map[string]struct {
		frames  [][]byte
		samples int
	}{
		"another port":         {[][]byte{moved}, 2},
		"cut":                  {[][]byte{usual[:len(usual)-1]}, 1},
		"cut, at another port": {[][]byte{moved[:len(moved)-1]}, 0},
		"before RoCE":          {[][]byte{usual, sampledRoCE(1)}, 0},
		"after RoCE":           {[][]byte{sampledRoCE(1), usual}, 0},
		"the 1000th frame":     {after(999), 2},
		"the 1001st frame":     {after(1000), 0},
	} {
		r, err := hw.Open(save(t, "sflow.pcap", pcapOf(c.frames...)))
		check(t, err)
		for _, source := range []hw.Source{r.Fork(), r} {
			var f hw.Frame
			samples := 0
			for source.Next(&f) == nil {
				samples += f.Sampling() / 7
			}
			if samples != c.samples {
				t.Errorf("%s: %d samples, want %d", name, samples, c.samples)
			}
		}
		check(t, r.Close())
	}
}

func TestDamagedSFlowIsRead(t *testing.T) {
	whole := sflow(6343, leaf, flowSample(false, 3, 7, 1), flowSample(true, 3, 7, 2))
	for at := range whole {
		changed := slices.Clone(whole)
		changed[at] = 0xff
		for _, f := range mustRead(t, pcapOf(changed, whole[:at+1])) {
			if len(f.Data) == 0 || f.Length < len(f.Data) {
				t.Fatalf("byte %d: %+v", at, f)
			}
		}
	}
}
