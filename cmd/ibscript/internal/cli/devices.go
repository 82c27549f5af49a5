package cli

import (
	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw/devices"
	"github.com/ibscript/ibscript/report/text"
)

type deviceReport struct {
	Format int `json:"format"`
	devices.Inventory
}

func (a *app) devicesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List ports, RDMA devices and USB modules, and how to use each",
		Long: `List network ports, RDMA devices, FTDI modules, and CATC and LeCroy devices, with what
ibscript can do with each, or why it cannot. No device is opened, and nothing is sent.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return a.printJSON(deviceReport{1, devices.List()})
			}
			textTo(a.out, text.Options{}).Devices(devices.List())
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the list as JSON")
	return cmd
}
