package ftdi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw/internal/usb"
)

// A module is an FTDI device on the bus.
type module struct {
	usb.Info
	chip   string
	unfit  error
	serial string
	unread error // why the serial number is not known
}

func (m module) String() string { return fmt.Sprintf("%s at %s", m.chip, m.Place()) }

// find chooses the module that name means: a serial number, BUS:ADDRESS, or "" for the only one that can serve.
func find(host usb.Host, name string) (module, error) {
	var all []module
	for _, info := range host.Devices() {
		if chip, unfit := Support(info.Vendor, info.Product, info.Release); chip != "" {
			all = append(all, module{Info: info, chip: chip, unfit: unfit})
		}
	}
	if len(all) == 0 {
		return module{}, errors.New("no FTDI module is plugged in; connect an FT232H or FT2232H, and see that 'ibscript devices' lists it")
	}
	slices.SortFunc(all, func(a, b module) int { return cmp.Or(a.Bus-b.Bus, a.Address-b.Address) })
	wanted := func(m module) bool { return m.unfit == nil }
	if bus, address, ok := parsePlace(name); ok {
		wanted = func(m module) bool { return m.Bus == bus && m.Address == address }
	} else if name != "" {
		readSerials(host, all)
		wanted = func(m module) bool { return m.serial == name }
	}
	found := slices.DeleteFunc(slices.Clone(all), func(m module) bool { return !wanted(m) })
	switch {
	case len(found) == 1 && found[0].unfit != nil:
		return module{}, fmt.Errorf("the %s cannot be the breakout: %w", found[0], found[0].unfit)
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return module{}, fmt.Errorf("several modules could be the breakout; name one, as in --breakout=%s%s", found[0].Place(), list(host, found))
	case name == "":
		return module{}, fmt.Errorf("no FTDI module here can be the breakout:%s", list(host, all))
	}
	return module{}, fmt.Errorf("no FTDI module has the serial number or place %q; these are plugged in:%s", name, list(host, all))
}

func parsePlace(name string) (bus, address int, ok bool) {
	before, after, _ := strings.Cut(name, ":")
	bus, busErr := strconv.Atoi(before)
	address, addressErr := strconv.Atoi(after)
	return bus, address, busErr == nil && addressErr == nil
}

func readSerials(host usb.Host, modules []module) {
	for i := range modules {
		m := &modules[i]
		if m.serial != "" || m.unread != nil {
			continue
		}
		var device usb.Device
		device, m.unread = host.Open(m.Info)
		if m.unread == nil {
			m.serial, m.unread = device.Serial()
			device.Close()
		}
	}
}

func list(host usb.Host, modules []module) string {
	readSerials(host, modules)
	var text strings.Builder
	for _, m := range modules {
		fmt.Fprintf(&text, "\n  %s", m)
		switch {
		case m.unfit != nil:
			fmt.Fprintf(&text, ": %v", m.unfit)
		case m.unread != nil:
			fmt.Fprintf(&text, ": %v", advise(m.unread))
		case m.serial != "":
			fmt.Fprintf(&text, ", serial number %q", m.serial)
		}
	}
	return text.String()
}

// advise adds what to do about a module that cannot be opened.
func advise(err error) error {
	switch {
	case errors.Is(err, usb.ErrAccess):
		return fmt.Errorf("%w; copy the udev rule 70-ibscript.rules to /etc/udev/rules.d, join the group plugdev, and plug the module in again", err)
	case errors.Is(err, usb.ErrBusy):
		return fmt.Errorf("it is %w; stop the program that has it, such as another ibscript, OpenOCD or sigrok", err)
	}
	return fmt.Errorf("%w; check its cable, and plug it in again", err)
}
