package devices

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// RDMADevice is an adapter, or software that acts as one.
type RDMADevice struct {
	Name     string     `json:"name"`
	Driver   string     `json:"driver,omitempty"`
	NodeType string     `json:"node_type,omitempty"`
	GUID     string     `json:"guid,omitempty"`
	Firmware string     `json:"firmware,omitempty"`
	Ports    []RDMAPort `json:"ports"`
}

// RDMAPort is one port of an RDMADevice.
type RDMAPort struct {
	Number        int      `json:"number"`
	LinkLayer     string   `json:"link_layer"`
	State         string   `json:"state"`
	PhysicalState string   `json:"physical_state,omitempty"`
	Rate          string   `json:"rate,omitempty"`
	LID           int      `json:"lid,omitempty"`
	Netdevs       []string `json:"netdevs,omitempty"`
	// Route is how to capture the port's traffic: "interface", "pipe", "mirror" or "none".
	Route  string   `json:"route"`
	Advice []string `json:"advice"`
}

// The software drivers have no device of their own to link to a driver.
const (
	softRoCE  = "rxe"
	softIWARP = "siw"
)

func (s *scanner) rdmaDevices() []RDMADevice {
	const class = "sys/class/infiniband"
	devices := []RDMADevice{}
	for _, name := range s.list(class) {
		folder := path.Join(class, name)
		device := RDMADevice{
			Name: name, Driver: s.rdmaDriver(folder), NodeType: s.label(folder, "node_type"),
			GUID: s.text(folder, "node_guid"), Firmware: s.text(folder, "fw_ver"), Ports: []RDMAPort{},
		}
		for _, entry := range s.list(path.Join(folder, "ports")) {
			if number, err := strconv.Atoi(entry); err == nil {
				port := s.rdmaPort(folder, number)
				port.Route, port.Advice = device.route(port)
				device.Ports = append(device.Ports, port)
			}
		}
		devices = append(devices, device)
	}
	return devices
}

// rdmaDriver does not go by the device's name, which its owner chooses.
// An older kernel links a software device to the adapter under it, so that link comes last.
func (s *scanner) rdmaDriver(folder string) string {
	switch {
	case s.text(folder, "parent") != "" && s.label(folder, "node_type") == "CA":
		return softRoCE
	case strings.HasPrefix(s.text(folder, "node_desc"), "Software iWARP"):
		return softIWARP
	}
	return s.driver(folder)
}

func (s *scanner) rdmaPort(device string, number int) RDMAPort {
	folder := path.Join(device, "ports", strconv.Itoa(number))
	return RDMAPort{
		Number: number, LinkLayer: s.text(folder, "link_layer"), State: s.label(folder, "state"),
		PhysicalState: s.label(folder, "phys_state"), Rate: s.text(folder, "rate"), LID: s.number(folder, "lid"),
		Netdevs: s.netdevs(device, folder, number),
	}
}

// netdevs finds a RoCE port's interfaces in its GID table, and IPoIB's beside the adapter.
func (s *scanner) netdevs(device, port string, number int) (names []string) {
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	add(s.text(device, "parent"))
	gids := path.Join(port, "gid_attrs/ndevs")
	for _, index := range s.list(gids) {
		add(s.text(gids, index))
	}
	if names != nil {
		return names
	}
	siblings := path.Join(device, "device/net")
	for _, name := range s.list(siblings) {
		if s.number(path.Join(siblings, name), "dev_port") == number-1 {
			add(name)
		}
	}
	return names
}

func (d RDMADevice) route(port RDMAPort) (route string, advice []string) {
	const sink = " | ibscript verify -"
	switch {
	case d.NodeType == "RNIC":
		return "none", []string{"speaks iWARP, which ibscript does not decode"}
	case d.NodeType != "CA" && d.NodeType != "switch" && d.NodeType != "router", d.Driver == "hfi1":
		return "none", []string{"not known to speak InfiniBand or RoCE"}
	case d.Driver == softRoCE && port.Netdevs != nil:
		return "interface", []string{"soft-RoCE: capture with -i " + shellWord(port.Netdevs[0])}
	case d.Driver == softRoCE:
		return "interface", []string{"soft-RoCE: capture with -i on the netdev that `rdma link` shows for it"}
	case strings.HasPrefix(d.Driver, "mlx4"), strings.HasPrefix(d.Driver, "mlx5"):
		return "pipe", []string{
			// ibdump flushes each frame only to its standard output.
			fmt.Sprintf("sudo ibdump -d %s -i %d -w -%s", shellWord(d.Name), port.Number, sink),
			fmt.Sprintf("or, if tcpdump -D lists it: sudo tcpdump -i %s -U -w -%s", shellWord(fmt.Sprint(d.Name, ":", port.Number)), sink),
			"both can miss frames and not say so: leave out --lossless and --exact",
		}
	case port.LinkLayer == "Ethernet":
		return "mirror", []string{"mirror its switch port to another port, and read that with -i"}
	}
	return "mirror", []string{"needs a tap, or a switch port mirrored to an adapter that ibdump reads"}
}
