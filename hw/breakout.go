package hw

import (
	"github.com/ibscript/ibscript/hw/internal/ftdi"
	"github.com/ibscript/ibscript/hw/internal/usb"
)

// BreakoutSupport names the FTDI chip that has these USB ids; err says why it cannot be the
// breakout. The name is empty for another vendor's device.
func BreakoutSupport(vendor, product, bcdDevice uint16) (chip string, err error) {
	return ftdi.Support(vendor, product, bcdDevice)
}

// USBAvailable loads libusb. The error says why this build or this machine cannot use USB, and what to do.
func USBAvailable() error { return usb.Available() }
