//go:build !linux

package devices

import "net"

// list lists what can be learnt without sysfs.
func list() Inventory {
	found := Inventory{
		Ports: []NetworkPort{}, RDMA: []RDMADevice{}, USB: []USBDevice{},
		Gaps: []string{"RDMA devices, USB devices, and the speeds and drivers of ports are listed only on Linux"},
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		found.Gaps = append(found.Gaps, "cannot list the network ports: "+err.Error())
	}
	for _, each := range interfaces {
		port := NetworkPort{
			Name: each.Name, State: "up", LinkType: "unknown",
			Advice: []string{"-i needs Linux; pipe tcpdump or dumpcap into ibscript"},
		}
		if each.Flags&net.FlagUp == 0 {
			port.State = "down"
		} else if each.Flags&net.FlagRunning == 0 {
			port.State = "no carrier"
		}
		if each.Flags&net.FlagLoopback != 0 {
			port.LinkType = "loopback"
		} else if len(each.HardwareAddr) == 6 {
			port.LinkType = "ethernet"
		}
		found.Ports = append(found.Ports, port)
	}
	return found
}
