package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft"
	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	_ "github.com/weft-go/weft/device/opengl"
)

var deviceNames = []string{"cpu", "go", "cuda", "opencl", "opengl"}

func devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List where kernels can run, and why not elsewhere",
		Long: `Devices opens each device that WEFT_DEVICE can name, and prints what it is or
why it is not available. A program must import a GPU's driver package to use it.`,
		Args: argumentCount(0, 0),
		Run: func(cmd *cobra.Command, _ []string) {
			for _, name := range deviceNames {
				fmt.Fprintf(cmd.OutOrStdout(), "%-7s %s\n", name, describe(name))
			}
		},
	}
}

func describe(name string) string {
	d, err := weft.Open(name)
	if err != nil {
		return "not available: " + strings.TrimPrefix(err.Error(), "weft: device "+name+": ")
	}
	return d.String()
}
