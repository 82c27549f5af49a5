// Package ftdi makes an FT232H or FT2232H the breakout board: ten inputs and two outputs,
// worked through the chip's command processor, the MPSSE.
package ftdi

import "fmt"

const vendorFTDI = 0x0403

// chipNames goes by bcdDevice, because chips of different generations share product ids.
var chipNames = map[uint16]string{
	0x0200: "FT232AM", 0x0400: "FT232BM", 0x0500: "FT2232D", 0x0600: "FT232R",
	0x0700: "FT2232H", 0x0800: "FT4232H", 0x0900: "FT232H", 0x1000: "FT-X",
}

// Support names a chip, and says why it cannot be the breakout if so. The name is empty if it is not FTDI's.
func Support(vendor, product, release uint16) (chip string, err error) {
	if vendor != vendorFTDI {
		return "", fmt.Errorf("%04x:%04x is not an FTDI module", vendor, product)
	}
	const advice = "use an FT232H or FT2232H"
	chip = chipNames[release]
	switch {
	case chip == "FT232H" && product == 0x6014, chip == "FT2232H" && product == 0x6010:
		return chip, nil
	case chip == "FT232H", chip == "FT2232H":
		return chip, fmt.Errorf("product id %04x marks an %s built into another product, whose wiring is unknown; use a plain module", product, chip)
	case chip == "FT2232D":
		return chip, fmt.Errorf("an %s lacks the pins and the timing commands that the breakout needs; %s", chip, advice)
	case chip == "":
		return "FTDI chip", fmt.Errorf("chip version %04x is unknown; %s", release, advice)
	}
	return chip, fmt.Errorf("an %s has 8 data pins to a channel, and the breakout needs 12; %s", chip, advice)
}
