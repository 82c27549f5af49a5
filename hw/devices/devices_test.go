package devices

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ibscript/ibscript/hw/internal/ftdi"
)

// sysfs builds a tree from lines of "FOLDER NAME=VALUE;...". A value that begins with ../ is a link.
func sysfs(lines string) fstest.MapFS {
	root := fstest.MapFS{}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		folder, attributes, _ := strings.Cut(strings.TrimSpace(line), " ")
		for attribute := range strings.SplitSeq(attributes, ";") {
			name, value, _ := strings.Cut(attribute, "=")
			file := &fstest.MapFile{Data: []byte(value + "\n")}
			if strings.HasPrefix(value, "../") {
				file = &fstest.MapFile{Data: []byte(value), Mode: fs.ModeSymlink}
			}
			root[folder+"/"+name] = file
		}
	}
	return root
}

func fakeMachine(root fs.FS) machine {
	return machine{Root: root, Access: func(string) error { return nil }, Chip: ftdi.Support, LibUSB: func() error { return nil }}
}

// The values are in the formats of the kernel's net-sysfs.c, infiniband/core/sysfs.c and usb/core/sysfs.c.
const lab = `
proc/self status=CapEff:	0000000000002000
sys/class/net bonding_masters=
sys/class/net eth10=../../devices/virtual/net/eth10
sys/devices/virtual/net/eth10 type=1;flags=0x1003;operstate=up;carrier=1;speed=-1
sys/class/net/eth2 type=1;flags=0x1003;operstate=up;carrier=1;speed=100000;device/driver=../drivers/mlx5_core
sys/class/net/eth3 type=1;flags=0x1002;operstate=down
sys/class/net/eth4 type=1;flags=0x1003;operstate=down;carrier=0;speed=4294967295
sys/class/net/ib1 type=32;flags=0x1003;operstate=up;carrier=1;speed=56000
sys/class/infiniband/bnxt_re0 node_type=1: CA;device/driver=../drivers/bnxt_en;ports/1/link_layer=Ethernet
sys/class/infiniband/efa_0 node_type=7: unspecified;ports/1/link_layer=Unknown
sys/class/infiniband/mlx4_0 node_type=1: CA;device/driver=../drivers/mlx4_core;device/net/ib0/dev_port=0;device/net/ib1/dev_port=1
sys/class/infiniband/mlx4_0/ports/2 link_layer=InfiniBand;state=4: ACTIVE;phys_state=5: LinkUp;rate=56 Gb/sec (4X FDR);lid=0x1a
sys/class/infiniband/qib0 node_type=1: CA;device/driver=../drivers/ib_qib;ports/1/link_layer=InfiniBand
sys/class/infiniband/rocep1s0 node_type=1: CA;device/driver=../drivers/mlx5_core
sys/class/infiniband/rocep1s0/ports/1 link_layer=Ethernet;gid_attrs/ndevs/0=eth2;gid_attrs/ndevs/1=eth2;gid_attrs/ndevs/4=eth2.7
sys/class/infiniband/soft node_type=1: CA;parent=eth10;device/driver=../drivers/mlx5_core;ports/1/link_layer=Ethernet
sys/class/infiniband/warp node_type=4: RNIC;node_desc=Software iWARP stack;ports/1/gid_attrs/ndevs/0=eth4
`

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func advises(t *testing.T, advice []string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(advice, "\n")+"\n", want) {
			t.Errorf("%q lacks %q", advice, want)
		}
	}
}

func TestNetworkPorts(t *testing.T) {
	ports := scan(fakeMachine(sysfs(lab))).Ports
	for i, want := range []string{"rocep1s0 offloads", "ip link set dev eth3 up", "-i eth4", "soft is soft-RoCE", "no InfiniBand headers"} {
		advises(t, ports[i].Advice, want)
		ports[i].Advice = nil
	}
	same(t, ports, []NetworkPort{
		{Name: "eth2", State: "up", SpeedMbps: 100000, Driver: "mlx5_core", LinkType: "ethernet", RDMA: []string{"rocep1s0"}, Offloaded: true, Privileged: true, Usable: true},
		{Name: "eth3", State: "down", LinkType: "ethernet", Privileged: true},
		{Name: "eth4", State: "no carrier", LinkType: "ethernet", RDMA: []string{"warp"}, Privileged: true, Usable: true},
		{Name: "eth10", State: "up", LinkType: "ethernet", RDMA: []string{"soft"}, SoftRoCE: true, Privileged: true, Usable: true},
		{Name: "ib1", State: "up", SpeedMbps: 56000, LinkType: "ipoib", RDMA: []string{"mlx4_0"}, Offloaded: true, Privileged: true, Usable: true},
	})

	port := scan(fakeMachine(sysfs(lab + "proc/self status=CapEff:\t000001ffffffdfff"))).Ports[0]
	same(t, port.Usable || port.Privileged, false)
	advises(t, port.Advice, "setcap cap_net_raw")
}

func TestRDMARoutes(t *testing.T) {
	var routes []string
	ports := map[string]RDMAPort{}
	for _, device := range scan(fakeMachine(sysfs(lab))).RDMA {
		ports[device.Name] = device.Ports[0]
		routes = append(routes, fmt.Sprint(device.Name, " ", device.Ports[0].Route, device.Ports[0].Netdevs))
	}
	same(t, routes, []string{"bnxt_re0 mirror[]", "efa_0 none[]", "mlx4_0 pipe[ib1]", "qib0 mirror[]", "rocep1s0 pipe[eth2 eth2.7]", "soft interface[eth10]", "warp none[eth4]"})
	advises(t, ports["soft"].Advice, "-i eth10")
	native := ports["mlx4_0"]
	advises(t, native.Advice, "tcpdump -D", "tcpdump -i mlx4_0:2 ", "ibdump -d mlx4_0 -i 2 -w - |", "--lossless")
	native.Advice = nil
	same(t, native, RDMAPort{Number: 2, LinkLayer: "InfiniBand", State: "ACTIVE", PhysicalState: "LinkUp", Rate: "56 Gb/sec (4X FDR)", LID: 26, Netdevs: []string{"ib1"}, Route: "pipe"})
}

func TestAdviceFitsTheDeviceThatIsNamed(t *testing.T) {
	found := scan(fakeMachine(sysfs(lab)))
	for name, want := range map[string]string{
		"rocep1s0": "ibdump -d rocep1s0 -i 1 ", "mlx4_0:2": "ibdump -d mlx4_0 -i 2 ", "bnxt_re0": "mirror", "soft": "-i eth10", "warp": "iWARP",
		// These are not in sysfs.
		"mlx5_3": "ibdump -d mlx5_3 -i 1 ", "mlx5_3:2": "ibdump -d mlx5_3 -i 2 ", "irdma0": "mirror", "hfi1_0": "not known", "rxe0": "rdma link",
	} {
		advice := found.RDMAAdvice(name)
		advises(t, advice, want)
		same(t, strings.Contains(advice[0], "ibdump"), strings.Contains(want, "ibdump"))
	}
	for _, name := range []string{"", "eth2", "eth2:1", "rxeth0", "a\n\xff:"} {
		same(t, found.RDMAAdvice(name), nil)
	}
}

func TestOnlyAnOffloadedPortDrawsAWarning(t *testing.T) {
	found := scan(fakeMachine(sysfs(lab)))
	advises(t, found.OffloadAdvice("eth2.7"), "rocep1s0 offloads RDMA", "ibdump -d rocep1s0 -i 1 ")
	for _, name := range []string{"eth3", "eth4", "eth10"} {
		same(t, found.OffloadAdvice(name), nil)
	}
}

const bench = `
sys/bus/usb/devices/usb1 idVendor=1d6b;idProduct=0002;busnum=1;devnum=1
sys/bus/usb/devices/1-1:1.0 bInterfaceNumber=00
sys/bus/usb/devices/1-1 idVendor=0403;idProduct=6014;bcdDevice=0900;busnum=1;devnum=10;serial=FT1234
sys/bus/usb/devices/1-2 idVendor=0403;idProduct=6010;bcdDevice=0700;busnum=1;devnum=2;serial=TWIN
sys/bus/usb/devices/1-3 idVendor=0403;idProduct=6010;bcdDevice=0700;busnum=1;devnum=3;serial=TWIN
sys/bus/usb/devices/1-4 idVendor=0403;idProduct=6014;bcdDevice=0900;busnum=1;devnum=4;serial=a$(b)c
sys/bus/usb/devices/1-5 idVendor=0403;idProduct=6001;bcdDevice=0600;busnum=1;devnum=5
sys/bus/usb/devices/2-1 idVendor=0423;idProduct=000a;busnum=2;devnum=2
sys/bus/usb/devices/2-2 idVendor=0423;idProduct=0100;busnum=2;devnum=3
sys/bus/usb/devices/2-3 idVendor=05ff;idProduct=0001;busnum=2;devnum=4
`

func TestUSBDevices(t *testing.T) {
	var kinds []string
	devices := scan(fakeMachine(sysfs(bench))).USB
	for i, want := range []string{"=1:2\n", "=1:3\n", "=1:4\n", "FT232R", "--breakout=FT1234\n", "not an analyzer", "undocumented", "may not be"} {
		advises(t, devices[i].Advice, want)
		same(t, devices[i].Usable, strings.Contains(want, "="))
		kinds = append(kinds, devices[i].Kind)
	}
	same(t, strings.Join(kinds, " "), "ftdi ftdi ftdi ftdi ftdi other analyzer unknown")
}

func TestEveryObstacleToAModuleIsNamed(t *testing.T) {
	m := fakeMachine(sysfs(bench))
	m.LibUSB = func() error { return errors.New("no libusb") }
	m.Access = func(string) error { return fs.ErrPermission }
	device := scan(m).USB[0]
	same(t, device.Usable, false)
	advises(t, device.Advice, "no libusb", "/dev/bus/usb/001/002", "70-ibscript.rules")
}

type forbidden struct{}

func (forbidden) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
}

func TestUnreadableIsNotEmpty(t *testing.T) {
	advises(t, scan(fakeMachine(forbidden{})).Gaps, "/sys/class/net: permission denied", "/sys/class/infiniband", "/sys/bus/usb")
	advises(t, scan(fakeMachine(fstest.MapFS{})).Gaps, "may not be mounted")
	same(t, scan(fakeMachine(sysfs(lab))).Gaps, []string{})
}
