//go:build linux && !nousb

package main

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// An FT232H's descriptors: device, configuration, interface, and the bulk endpoints 81 and 02.
const ft232hDescriptors = "120100020000004003041460000901020301" + "09022000010100802D" + "0904000002FFFFFF02" + "07058102000200" + "07050202000200"

const mockDevice = `P: /devices/usb1/1-%[1]d
N: bus/usb/001/00%[2]d=%[3]s
E: DEVNAME=/dev/bus/usb/001/00%[2]d
E: DEVTYPE=usb_device
E: SUBSYSTEM=usb
E: BUSNUM=001
E: DEVNUM=00%[2]d
A: busnum=1\n
A: devnum=%[2]d\n
A: speed=480\n
A: bConfigurationValue=1\n
H: descriptors=%[3]s

`

// A dialogue is the transfers that the module at 1:2 expects, as a usbmon capture. umockdev
// replays it to libusb, and a transfer that differs in any byte times out.
type dialogue struct {
	pcap      []byte
	transfers uint64
	setup     [8]byte // of the latest control transfer
}

const usbControl, usbBulk = 2, 3

func fromHex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func (d *dialogue) append(fields ...any) {
	for _, field := range fields {
		var err error
		d.pcap, err = binary.Append(d.pcap, binary.NativeEndian, field)
		if err != nil {
			panic(err)
		}
	}
}

// event adds a submission ('S') or a completion ('C'), laid out as in the kernel's usbmon.rst.
func (d *dialogue) event(event, kind, endpoint byte, status syscall.Errno, length int, data []byte) {
	if event == 'S' {
		d.transfers++
	}
	size := uint32(64 + len(data))
	d.append(uint64(0), size, size, d.transfers, []byte{event, kind, endpoint, 2}, uint16(1), [14]byte{},
		-int32(status), uint32(length), uint32(len(data)), d.setup, [16]byte{}, data)
}

func (d *dialogue) request(setup, reply string) {
	d.setup = [8]byte(fromHex(setup))
	endpoint, data := d.setup[0]&0x80, fromHex(reply)
	d.event('S', usbControl, endpoint, 0, int(d.setup[6]), nil)
	d.event('C', usbControl, endpoint, 0, len(data), data)
}

func (d *dialogue) write(commands string) {
	data := fromHex(commands)
	d.event('S', usbBulk, 0x02, 0, len(data), data)
	d.event('C', usbBulk, 0x02, 0, len(data), nil)
}

func (d *dialogue) read(replies string) {
	data := fromHex("3260" + replies)
	d.event('S', usbBulk, 0x81, 0, 512, nil)
	d.event('C', usbBulk, 0x81, 0, len(data), data)
}

func (d *dialogue) unplugDuringRead() {
	d.event('S', usbBulk, 0x81, 0, 512, nil)
	d.event('C', usbBulk, 0x81, syscall.ESHUTDOWN, 0, nil)
}

func (d *dialogue) synchronise() {
	d.write("aa 87")
	d.read("")
	d.read("fa aa")
}

func newDialogue() *dialogue {
	d := new(dialogue)
	d.append(uint32(0xa1b2c3d4), uint16(2), uint16(4), uint64(0), uint32(65535), uint32(220))
	return d
}

// opened returns the dialogue up to where the chip is ready.
func opened() *dialogue {
	d := newDialogue()
	for _, request := range []string{"00 0000", "09 1000", "0b 0000", "0b 0002", "00 0100", "00 0200"} {
		d.request("40"+request+"0100 0000", "")
	}
	d.synchronise()
	d.write("8a 97 8d 85 86 3b00 80 0000 82 0000")
	return d
}

func (d *dialogue) leaveMPSSE() { d.request("40 0b 0000 0100 0000", "") }

// command runs ibscript with so many modules plugged in, of which the first follows the dialogue.
func (d *dialogue) command(t *testing.T, modules int, args ...string) (*exec.Cmd, *bytes.Buffer) {
	umockdev := testenv.Program(t, "umockdev-run")
	if hw.USBAvailable() != nil {
		testenv.Missing(t, "libusb-1.0")
	}
	devices, pcap := filepath.Join(t.TempDir(), "devices"), filepath.Join(t.TempDir(), "usb.pcap")
	description, mocks := "", []string{"-d", devices, "-p", "/sys/devices/usb1/1-1=" + pcap, "--", "ibscript"}
	for port := 1; port <= modules; port++ {
		description += fmt.Sprintf(mockDevice, port, port+1, ft232hDescriptors)
	}
	check(t, os.WriteFile(devices, []byte(description), 0o644))
	check(t, os.WriteFile(pcap, d.pcap, 0o644))
	cmd, stderr := exec.CommandContext(t.Context(), umockdev, append(mocks, args...)...), new(bytes.Buffer)
	cmd.Stderr = stderr
	return cmd, stderr
}
