package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft"
	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	_ "github.com/weft-go/weft/device/opengl"
	"github.com/weft-go/weft/internal/engine"
)

var deviceNames = []string{"cpu", "go", "cuda", "opencl", "opengl"}

func devicesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List where kernels can run, and why not elsewhere",
		Long: `Devices opens each device that WEFT_DEVICE can name, and prints what it is or
why it is not available. A program must import a GPU's driver package to use it.`,
		Example: "  weft devices\n  weft devices -json",
		Args:    argumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var list []deviceReport
			for _, name := range deviceNames {
				report := describe(name)
				if list = append(list, report); !asJSON {
					fmt.Fprintf(cmd.OutOrStdout(), "%-7s %s\n", name, report.Description)
				}
			}
			if !asJSON {
				return nil
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(list)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON list instead")
	return cmd
}

type deviceReport struct {
	Name        string `json:"name"`
	Available   bool   `json:"available"`
	Description string `json:"description"`
}

func describe(name string) deviceReport {
	d, err := weft.Open(name)
	if err != nil {
		return deviceReport{name, false, "not available: " + strings.TrimPrefix(err.Error(), "weft: device "+name+": ")}
	}
	return deviceReport{name, true, d.String()}
}

func addDevicesFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "device", nil, "the `devices` to use, if not all that are present")
}

// compilingDevices returns the given devices, or all that are present, apart from go.
func compilingDevices(chosen []string) (names []string, err error) {
	candidates := chosen
	if chosen == nil {
		candidates = deviceNames
	}
	for _, name := range candidates {
		if _, err := engine.Open(name); err == nil {
			names = append(names, name)
		} else if chosen != nil && name != "go" {
			return nil, err
		}
	}
	if names == nil {
		return nil, errors.New("there is no device to compare the Go function with")
	}
	return names, nil
}
