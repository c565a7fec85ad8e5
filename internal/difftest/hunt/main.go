// Command hunt checks random kernels, or the kernels in files, in every
// configuration, and shrinks those that fail. See docs/testing.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/difftest/randkernel"
)

var (
	seeds     = flag.String("seeds", "", "check the program of one seed, or those of `first:end`")
	show      = flag.Bool("print", false, "only print the programs")
	configs   = flag.String("configs", "go,host", "what to compare with the oracle: go, host, or `names` such as middle,avx2-O0,cuda")
	calls     = flag.Int("calls", 9, "calls of each kernel")
	volume    = flag.Int("volume", 2100, "the most that the product of a call's sizes may be")
	processes = flag.Int("j", 1, "processes to run at once")
	batchSize = flag.Int("batch", 250, "programs that Go compiles at once")
	timeLimit = flag.Duration("for", 0, "start no program after this long")
	shrinkFor = flag.Duration("shrink", 0, "spend up to this long shrinking one program for each kind of failure")
	outDir    = flag.String("out", "", "write one program for each kind of failure to this `directory`")
	emulator  = flag.String("exec", "", "start the workers with this `program`, such as the emulator that runs hunt itself")
	isWorker  = flag.Bool("worker", false, "serve another hunt process")
)

func main() {
	flag.Parse()
	run := supervise
	if *isWorker {
		run = work
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "hunt:", err)
		os.Exit(1)
	}
}

// A program is a file to check, which is read or generated when it is needed.
type program struct {
	Path   string
	Seed   uint64 // also of its inputs
	Source string
}

func (p program) String() string {
	if p.Path != "" {
		return p.Path
	}
	return fmt.Sprint("seed ", p.Seed)
}

func (p program) source() string {
	if p.Source != "" {
		return p.Source
	}
	return randkernel.Generate(p.Seed)
}

const seedLine = "// Inputs from seed %d.\n"

func listPrograms() (list []program, err error) {
	for _, path := range flag.Args() {
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		p := program{Path: path, Source: string(source)}
		for line := range strings.Lines(p.Source) {
			_, _ = fmt.Sscanf(line, seedLine, &p.Seed) // other lines leave it alone
		}
		list = append(list, p)
	}
	var first, end uint64
	if n, _ := fmt.Sscanf(*seeds, "%d:%d", &first, &end); n == 1 {
		end = first + 1
	}
	for seed := first; seed < end; seed++ {
		list = append(list, program{Seed: seed})
	}
	if list == nil {
		return nil, errors.New("give -seeds N, -seeds FIRST:END or files")
	}
	return list, nil
}

func supervise() error {
	programs, err := listPrograms()
	if err != nil {
		return err
	}
	if *show {
		for _, p := range programs {
			fmt.Print(p.source())
		}
		return nil
	}
	plan := job{Configs: strings.Split(*configs, ","), Limits: inputs.Limits{Calls: *calls, Volume: *volume}}
	if _, err := plan.open(); err != nil {
		return err
	}
	if *timeLimit > 0 {
		plan.Deadline = time.Now().Add(*timeLimit)
	}
	total, broken := checkAll(plan, programs)
	total.print(os.Stdout, plan)
	for _, kind := range total.kinds {
		if err := present(plan, kind); err != nil {
			return err
		}
	}
	if total.kinds != nil {
		return errors.Join(broken, errors.New("some programs failed"))
	}
	return broken
}
