package text

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw/devices"
)

func TestDevicesAreAlignedAndStayText(t *testing.T) {
	var text strings.Builder
	out := NewWriter(&text, Options{})
	out.Devices(devices.Inventory{
		Ports: []devices.NetworkPort{{Name: "eth0", State: "up", SpeedMbps: 2500, LinkType: "ethernet", Advice: []string{"one", "two"}}},
		USB:   []devices.USBDevice{{Bus: 1, Address: 4, ID: "05ff:0001", Vendor: "LeCroy", Product: "\x1b[2J", Serial: "a\nb", Advice: []string{"\r"}}},
	})
	const want = `Network ports
  PORT  STATE  SPEED     DRIVER  LINK      USE
  eth0  up     2.5 Gb/s  -       ethernet  one
                                           two

RDMA devices
  none found

FTDI, CATC and LeCroy devices on USB
  PLACE  ID         DEVICE          SERIAL  USE
  1:4    05ff:0001  LeCroy \x1b[2J  a\nb    \x0d
`
	if err := out.Err(); err != nil || text.String() != want {
		t.Errorf("got %v\n%s", err, &text)
	}
}
