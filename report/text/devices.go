package text

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/hw/devices"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
)

func listDevices(out *term.Output, found devices.Inventory) {
	ports := deviceTable{{"PORT", "STATE", "SPEED", "DRIVER", "LINK", "USE"}}
	for _, port := range found.Ports {
		ports.add(port.Advice, port.Name, port.State, portSpeed(port.SpeedMbps), port.Driver, port.LinkType)
	}
	rdma := deviceTable{{"PORT", "DRIVER", "LINK", "STATE", "RATE", "LID", "NETDEV", "USE"}}
	for _, device := range found.RDMA {
		if len(device.Ports) == 0 {
			rdma.add([]string{"has no port"}, device.Name, device.Driver, "", "", "", "", "")
		}
		for _, port := range device.Ports {
			lid := ""
			if port.LID != 0 {
				lid = fmt.Sprint(port.LID)
			}
			rdma.add(port.Advice, fmt.Sprint(device.Name, ":", port.Number), device.Driver, port.LinkLayer,
				port.State, port.Rate, lid, strings.Join(port.Netdevs, ","))
		}
	}
	usb := deviceTable{{"PLACE", "ID", "DEVICE", "SERIAL", "USE"}}
	for _, device := range found.USB {
		name := cmp.Or(device.Model, device.Product)
		if !strings.HasPrefix(name, device.Vendor) {
			name = device.Vendor + " " + name
		}
		usb.add(device.Advice, fmt.Sprint(device.Bus, ":", device.Address), device.ID, name, device.Serial)
	}

	ports.write(out, "Network ports")
	out.Line("")
	rdma.write(out, "RDMA devices")
	out.Line("")
	usb.write(out, "FTDI, CATC and LeCroy devices on USB")
	for _, gap := range found.Gaps {
		out.Line("\n%s %s", out.Paint("bold", "note:"), dec.Printable(gap))
	}
}

// deviceTable is a heading and rows. Its last column is advice, a line for each piece.
type deviceTable [][]string

func (t *deviceTable) add(advice []string, cells ...string) {
	for i, cell := range cells {
		cells[i] = cmp.Or(dec.Printable(cell), "-")
	}
	for _, line := range advice {
		*t = append(*t, append(cells, dec.Printable(line)))
		cells = make([]string, len(cells))
	}
}

func (t deviceTable) write(out *term.Output, title string) {
	out.Line("%s", out.Paint("bold", title))
	if len(t) == 1 {
		out.Line("  none found")
		return
	}
	out.Table("  ", t)
}

func portSpeed(mbps int) string {
	switch {
	case mbps == 0:
		return ""
	case mbps < 1000:
		return fmt.Sprint(mbps, " Mb/s")
	}
	return fmt.Sprint(float64(mbps)/1000, " Gb/s")
}
