package devices

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// USBDevice is a device of FTDI, CATC or LeCroy.
type USBDevice struct {
	Bus     int `json:"bus"`
	Address int `json:"address"`
	// ID is the vendor and the product, as in "0403:6014".
	ID string `json:"id"`
	// Kind is "ftdi", "analyzer", "other" (known to be no analyzer) or "unknown".
	Kind   string `json:"kind"`
	Vendor string `json:"vendor"`
	// Model is what the ID is known as; Product is what the device calls itself.
	Model   string `json:"model,omitempty"`
	Product string `json:"product,omitempty"`
	Serial  string `json:"serial,omitempty"`
	// Usable means that the device can be the breakout now.
	Usable bool     `json:"usable"`
	Advice []string `json:"advice"`
}

const vendorFTDI = 0x0403

var vendors = map[uint16]string{vendorFTDI: "FTDI", 0x0423: "CATC", 0x05ff: "LeCroy"}

// models holds what usb.ids knows of the analyzers' vendors. It has no LeCroy product, and no IBTracer.
var models = map[string]struct{ kind, name string }{
	"0423:000a": {"other", "NetMate Ethernet"},
	"0423:000c": {"other", "NetMate2 Ethernet"},
	"0423:000d": {"analyzer", "USB Chief"},
	"0423:0100": {"analyzer", "Universal Protocol Analyzer"},
	"0423:0101": {"analyzer", "UPA USBTracer"},
	"0423:0200": {"analyzer", "10K Universal Protocol Analyzer"},
	"0423:020a": {"analyzer", "PETracer ML"},
	"0423:0300": {"analyzer", "Universal Protocol Analyzer"},
	"0423:0301": {"analyzer", "2500H Tracer Trainer"},
	"0423:030a": {"analyzer", "PETracer x1"},
	"0423:1237": {"other", "Andromeda hub"},
}

const undocumented = "its USB protocol and .ibt files are undocumented, so ibscript can use neither"

var adviceByKind = map[string][]string{
	"other":    {"not an analyzer"},
	"analyzer": {undocumented},
	"unknown":  {"may or may not be an analyzer; if it is,", undocumented},
}

func (s *scanner) usbDevices() []USBDevice {
	const bus = "sys/bus/usb/devices"
	devices := []USBDevice{}
	for _, name := range s.list(bus) {
		folder := path.Join(bus, name)
		vendor, product := s.hex(folder, "idVendor"), s.hex(folder, "idProduct")
		if vendors[vendor] == "" { // an interface has no vendor
			continue
		}
		device := USBDevice{
			Bus: s.number(folder, "busnum"), Address: s.number(folder, "devnum"), ID: fmt.Sprintf("%04x:%04x", vendor, product),
			Vendor: vendors[vendor], Product: s.text(folder, "product"), Serial: s.text(folder, "serial"),
		}
		if vendor == vendorFTDI {
			s.examineModule(&device, product, s.hex(folder, "bcdDevice"))
		} else {
			device.Kind, device.Model = cmp.Or(models[device.ID].kind, "unknown"), models[device.ID].name
			device.Advice = slices.Clone(adviceByKind[device.Kind])
		}
		devices = append(devices, device)
	}
	slices.SortFunc(devices, func(a, b USBDevice) int { return cmp.Or(a.Bus-b.Bus, a.Address-b.Address) })
	for i, device := range devices {
		if device.Usable {
			devices[i].Advice = []string{"use as the breakout with --breakout=" + device.selector(devices)}
		}
	}
	return devices
}

func (s *scanner) hex(folder, attribute string) uint16 {
	n, _ := strconv.ParseUint(s.text(folder, attribute), 16, 16) // 0 if it is absent
	return uint16(n)
}

// examineModule gives every obstacle at once, unless the chip makes the rest pointless.
func (s *scanner) examineModule(d *USBDevice, product, release uint16) {
	chip, err := s.Chip(vendorFTDI, product, release)
	d.Kind, d.Model = "ftdi", chip
	if err != nil {
		d.Advice = []string{err.Error()}
		return
	}
	if err := s.LibUSB(); err != nil {
		d.Advice = append(d.Advice, err.Error())
	}
	node := fmt.Sprintf("/dev/bus/usb/%03d/%03d", d.Bus, d.Address)
	switch err := s.Access(node); {
	case errors.Is(err, fs.ErrPermission):
		d.Advice = append(d.Advice, "no permission for "+node+": copy tools/packaging/70-ibscript.rules to /etc/udev/rules.d and plug it in again")
	case errors.Is(err, fs.ErrNotExist):
		d.Advice = append(d.Advice, node+" is missing; a container must be given the device")
	case err != nil:
		d.Advice = append(d.Advice, fmt.Sprintf("cannot use %s: %v", node, err))
	}
	d.Usable = d.Advice == nil
}

// selector prefers the serial number, which outlasts replugging. Cheap modules share one, or have none.
func (d USBDevice) selector(all []USBDevice) string {
	shared := slices.ContainsFunc(all, func(other USBDevice) bool {
		return other.Serial == d.Serial && (other.Bus != d.Bus || other.Address != d.Address)
	})
	if shared || !isShellWord(d.Serial) || strings.Contains(d.Serial, ":") {
		return fmt.Sprintf("%d:%d", d.Bus, d.Address)
	}
	return d.Serial
}
