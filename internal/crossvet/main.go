// Crossvet runs the analysers of go vet on packages that it reads from source.
// For another GOOS or GOARCH, go vet would first compile that platform's
// standard library, which takes several times as long as the checks.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
