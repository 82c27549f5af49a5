package devices

import (
	"regexp"
	"slices"
	"strconv"
)

// usualDevices says what the kernel's default names stand for, since a container may hide the device itself.
var usualDevices = map[string]struct{ driver, nodeType, linkLayer string }{
	"mlx4_":   {"mlx4_core", "CA", ""},
	"mlx5_":   {"mlx5_core", "CA", ""},
	"hfi1_":   {"hfi1", "CA", "InfiniBand"},
	"bnxt_re": {"bnxt_en", "CA", "Ethernet"},
	"irdma":   {"ice", "CA", "Ethernet"},
	"rxe":     {softRoCE, "CA", "Ethernet"},
	"siw":     {softIWARP, "RNIC", "Ethernet"},
}

// rdmaName matches a device's name, its stem, and a port as libpcap writes it.
var rdmaName = regexp.MustCompile(`(?s)^((.*?)\d*)(?::(\d{1,3}))?$`)

// RDMAAdvice says how to capture the traffic of an RDMA device, named as in mlx5_0 or mlx5_0:2.
// It returns nil for any other name.
func (i Inventory) RDMAAdvice(name string) []string {
	parts := rdmaName.FindStringSubmatch(name)
	name, stem := parts[1], parts[2]
	number, _ := strconv.Atoi(parts[3]) // 0 if no port is given
	for _, device := range i.RDMA {
		if device.Name == name && len(device.Ports) > 0 {
			at := slices.IndexFunc(device.Ports, func(port RDMAPort) bool { return port.Number == number })
			return device.Ports[max(at, 0)].Advice
		}
	}
	usual, known := usualDevices[stem]
	if !known {
		return nil
	}
	device := RDMADevice{Name: name, Driver: usual.driver, NodeType: usual.nodeType}
	_, advice := device.route(RDMAPort{Number: max(number, 1), LinkLayer: usual.linkLayer})
	return advice
}

// OffloadAdvice says which RDMA traffic bypasses a network port, and how to capture it. It returns nil if none does.
func (i Inventory) OffloadAdvice(netdev string) (advice []string) {
	for _, device := range i.RDMA {
		for _, port := range device.Ports {
			if device.offloads() && slices.Contains(port.Netdevs, netdev) {
				advice = append(advice, device.Name+" offloads RDMA, so this host's own RDMA traffic is not seen on "+netdev)
				advice = append(advice, port.Advice...)
			}
		}
	}
	return advice
}

func (d RDMADevice) offloads() bool { return d.Driver != softRoCE && d.Driver != softIWARP }
