package hw

import "github.com/ibscript/ibscript/hw/internal/devices"

type (
	// Inventory is what a machine has. Its strings come from devices, and are not safe for a terminal.
	Inventory = devices.Inventory
	// NetworkPort is an interface of the kernel's network stack.
	NetworkPort = devices.NetworkPort
	// RDMADevice is an adapter, or software that acts as one.
	RDMADevice = devices.RDMADevice
	// RDMAPort is one port of an RDMADevice.
	RDMAPort = devices.RDMAPort
	// USBDevice is a device of FTDI, CATC or LeCroy.
	USBDevice = devices.USBDevice
)

// Devices lists this machine's devices, with what can be done with each. It opens none and sends nothing.
func Devices() Inventory { return scanDevices() }
