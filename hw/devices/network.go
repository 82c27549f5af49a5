package devices

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// NetworkPort is an interface of the kernel's network stack.
type NetworkPort struct {
	Name string `json:"name"`
	// State is "up", "down" (switched off), "no carrier", or another of the kernel's operational states.
	State     string `json:"state"`
	SpeedMbps int    `json:"speed_mbps,omitempty"`
	Driver    string `json:"driver,omitempty"`
	LinkType  string `json:"link_type"`
	// RDMA names the RDMA devices on the port. Offloaded means that one's traffic bypasses the port.
	RDMA      []string `json:"rdma,omitempty"`
	Offloaded bool     `json:"offloaded"`
	SoftRoCE  bool     `json:"soft_roce"`
	// Privileged means that this process has the right to capture.
	Privileged bool `json:"privileged"`
	// Usable means that -i can read the port now.
	Usable bool     `json:"usable"`
	Advice []string `json:"advice"`
}

// linkTypes names ARPHRD numbers, from linux/if_arp.h.
var linkTypes = map[int]string{1: "ethernet", 32: "ipoib", 772: "loopback", 0xfffe: "ip"}

const (
	flagUp    = 1 << 0  // IFF_UP
	capNetRaw = 1 << 13 // CAP_NET_RAW
)

func (s *scanner) networkPorts(rdma []RDMADevice) []NetworkPort {
	const class = "sys/class/net"
	ports, privileged := []NetworkPort{}, s.mayCapture()
	for _, name := range s.list(class) {
		folder := path.Join(class, name)
		if s.text(folder, "type") == "" { // the file bonding_masters, or a port that has just gone
			continue
		}
		hardware := s.number(folder, "type")
		port := NetworkPort{
			Name: name, State: s.portState(folder), SpeedMbps: s.number(folder, "speed"), Driver: s.driver(folder),
			LinkType: cmp.Or(linkTypes[hardware], fmt.Sprint("type ", hardware)), Privileged: privileged,
		}
		port.advise()
		for _, device := range rdma {
			port.attach(device)
		}
		ports = append(ports, port)
	}
	return ports
}

func (s *scanner) portState(folder string) string {
	switch state := s.text(folder, "operstate"); {
	case s.number(folder, "flags")&flagUp == 0:
		return "down"
	case s.text(folder, "carrier") == "0":
		return "no carrier"
	case state == "unknown": // a driver that keeps no state, such as loopback's
		return "up"
	default:
		return state
	}
}

func (s *scanner) mayCapture() bool {
	for line := range strings.Lines(s.text("proc/self", "status")) {
		if mask, ok := strings.CutPrefix(line, "CapEff:"); ok {
			capabilities, err := strconv.ParseUint(strings.TrimSpace(mask), 16, 64)
			return err == nil && capabilities&capNetRaw != 0
		}
	}
	return false
}

func (p *NetworkPort) advise() {
	if p.State == "down" {
		p.Advice = append(p.Advice, "switch it on: sudo ip link set dev "+shellWord(p.Name)+" up")
	}
	if !p.Privileged {
		p.Advice = append(p.Advice, "capture needs sudo, or: sudo setcap cap_net_raw+ep $(command -v ibscript)")
	}
	p.Usable = p.Advice == nil
	if p.Usable {
		p.Advice = []string{"capture with -i " + shellWord(p.Name)}
	}
	if p.LinkType == "ipoib" {
		p.Advice = append(p.Advice, "shows only IP, with no InfiniBand headers")
	}
}

func (p *NetworkPort) attach(device RDMADevice) {
	if !slices.ContainsFunc(device.Ports, func(port RDMAPort) bool { return slices.Contains(port.Netdevs, p.Name) }) {
		return
	}
	p.RDMA = append(p.RDMA, device.Name)
	switch {
	case device.Driver == softRoCE:
		p.SoftRoCE = true
		p.Advice = append(p.Advice, device.Name+" is soft-RoCE: its traffic is seen here")
	case device.offloads(): // soft-iWARP is ordinary TCP, which is neither hidden nor decoded
		p.Offloaded = true
		p.Advice = append(p.Advice, device.Name+" offloads RDMA: its traffic is not seen here")
	}
}
