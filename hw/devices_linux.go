package hw

import (
	"os"
	"syscall"

	"github.com/ibscript/ibscript/hw/internal/devices"
	"github.com/ibscript/ibscript/hw/internal/ftdi"
)

func scanDevices() Inventory {
	const readAndWrite = 4 | 2
	return devices.Scan(devices.Machine{
		Root:   os.DirFS("/"),
		Access: func(node string) error { return syscall.Access(node, readAndWrite) },
		Chip:   ftdi.Support,
		LibUSB: USBAvailable,
	})
}
