package devices

import (
	"os"
	"syscall"

	"github.com/ibscript/ibscript/hw/internal/ftdi"
	"github.com/ibscript/ibscript/hw/internal/usb"
)

func list() Inventory {
	const readAndWrite = 4 | 2
	return scan(machine{
		Root:   os.DirFS("/"),
		Access: func(node string) error { return syscall.Access(node, readAndWrite) },
		Chip:   ftdi.Support,
		LibUSB: usb.Available,
	})
}
