//go:build !nousb && (linux || darwin) && (amd64 || arm64)

package usb

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The functions of libusb-1.0, once Available has loaded it. C's int is int32.
var lib struct {
	init           func(context *uintptr) int32
	exit           func(context uintptr)
	errorName      func(code int32) string
	deviceList     func(context uintptr, list **uintptr) int
	freeDeviceList func(list *uintptr, unref int32)
	descriptor     func(device uintptr, into *descriptor) int32
	bus, address   func(device uintptr) uint8
	packetSize     func(device uintptr, endpoint uint8) int32
	open           func(device uintptr, handle *uintptr) int32
	close          func(handle uintptr)
	text           func(handle uintptr, index uint8, into *byte, size int32) int32
	claim, release func(handle uintptr, iface int32) int32
	detach, attach func(handle uintptr, iface int32) int32
	control        func(handle uintptr, kind, request uint8, value, index uint16, data *byte, size uint16, ms uint32) int32
	bulk           func(handle uintptr, endpoint uint8, data *byte, size int32, done *int32, ms uint32) int32
}

// descriptor is struct libusb_device_descriptor: the standard's layout in the host's byte order.
type descriptor [18]byte

func (d *descriptor) word(offset int) uint16 { return binary.NativeEndian.Uint16(d[offset:]) }
func (d *descriptor) serialIndex() uint8     { return d[16] }

const timeoutMS = uint32(Timeout / 1e6)

// Available loads libusb, and says what to do if it cannot.
func Available() error { return load() }

var load = sync.OnceValue(func() error {
	library, err := openLibrary()
	if err != nil {
		return err
	}
	for name, function := range map[string]any{
		"init": &lib.init, "exit": &lib.exit, "error_name": &lib.errorName,
		"get_device_list": &lib.deviceList, "free_device_list": &lib.freeDeviceList,
		"get_device_descriptor": &lib.descriptor, "get_max_packet_size": &lib.packetSize,
		"get_bus_number": &lib.bus, "get_device_address": &lib.address,
		"open": &lib.open, "close": &lib.close, "get_string_descriptor_ascii": &lib.text,
		"claim_interface": &lib.claim, "release_interface": &lib.release,
		"detach_kernel_driver": &lib.detach, "attach_kernel_driver": &lib.attach,
		"control_transfer": &lib.control, "bulk_transfer": &lib.bulk,
	} {
		symbol, err := purego.Dlsym(library, "libusb_"+name)
		if err != nil {
			return fmt.Errorf("libusb-1.0 is unusable (%w); install it again", err)
		}
		purego.RegisterFunc(function, symbol)
	}
	return nil
})

func openLibrary() (library uintptr, err error) {
	names, install := []string{"libusb-1.0.so.0"}, "apt install libusb-1.0-0, or dnf install libusb1"
	if runtime.GOOS == "darwin" {
		names, install = []string{"/opt/homebrew/lib/libusb-1.0.0.dylib", "libusb-1.0.0.dylib"}, "brew install libusb"
	}
	for _, name := range names {
		library, err = purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if err == nil {
			return library, nil
		}
	}
	return 0, fmt.Errorf("cannot load libusb-1.0 (%w); install it: %s", err, install)
}

// check turns a result of libusb into an error.
func check(result int32) error {
	switch {
	case result >= 0:
		return nil
	case result == -3:
		return ErrAccess
	case result == -4:
		return ErrGone
	case result == -6:
		return ErrBusy
	case result == -7:
		return ErrTimeout
	}
	return fmt.Errorf("libusb reports %s", lib.errorName(result))
}

type host struct {
	context uintptr
	list    *uintptr
	infos   []Info
	devices map[Info]device
}

// Open starts libusb and lists the devices.
func Open() (Host, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	h := &host{devices: map[Info]device{}}
	if err := check(lib.init(&h.context)); err != nil {
		return nil, fmt.Errorf("this machine shows no USB (%w); a container needs /dev/bus/usb passed in", err)
	}
	count := lib.deviceList(h.context, &h.list)
	if err := check(int32(count)); err != nil {
		lib.exit(h.context)
		return nil, fmt.Errorf("cannot list the USB devices: %w", err)
	}
	for _, id := range unsafe.Slice(h.list, count) {
		var d descriptor
		if lib.descriptor(id, &d) < 0 {
			continue
		}
		info := Info{Bus: int(lib.bus(id)), Address: int(lib.address(id)), Vendor: d.word(8), Product: d.word(10), Release: d.word(12)}
		h.infos = append(h.infos, info)
		h.devices[info] = device{id: id, serialIndex: d.serialIndex()}
	}
	return h, nil
}

func (h *host) Devices() []Info { return h.infos }

func (h *host) Open(info Info) (Device, error) {
	d, ok := h.devices[info]
	if !ok {
		return nil, ErrGone
	}
	if err := check(lib.open(d.id, &d.handle)); err != nil {
		return nil, err
	}
	return &d, nil
}

func (h *host) Close() {
	lib.freeDeviceList(h.list, 1)
	lib.exit(h.context)
}

type device struct {
	id, handle  uintptr
	serialIndex uint8
}

func (d *device) Serial() (string, error) {
	if d.serialIndex == 0 {
		return "", nil
	}
	text := make([]byte, 128)
	n := lib.text(d.handle, d.serialIndex, &text[0], int32(len(text)))
	return string(text[:max(n, 0)]), check(n)
}

func (d *device) PacketSize(endpoint byte) (int, error) {
	size := lib.packetSize(d.id, endpoint)
	return int(size), check(size)
}

func (d *device) Claim(iface int) error        { return check(lib.claim(d.handle, int32(iface))) }
func (d *device) Release(iface int) error      { return check(lib.release(d.handle, int32(iface))) }
func (d *device) DetachDriver(iface int) error { return check(lib.detach(d.handle, int32(iface))) }
func (d *device) AttachDriver(iface int) error { return check(lib.attach(d.handle, int32(iface))) }
func (d *device) Close()                       { lib.close(d.handle) }

func (d *device) Request(request byte, value, index uint16) error {
	const vendorOut = 0x40
	return check(lib.control(d.handle, vendorOut, request, value, index, nil, 0, timeoutMS))
}

func (d *device) Bulk(endpoint byte, data []byte) (int, error) {
	var done int32
	result := lib.bulk(d.handle, endpoint, unsafe.SliceData(data), int32(len(data)), &done, timeoutMS)
	return int(done), check(result)
}
