package schedule

// This file is the table of commands, and what takes a call in a directive to
// the rewrite that carries it out.

import (
	"errors"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// A command is a rewrite as directives name it. Its parameters say what they take:
//
//	i, j      a loop of the stage; [j] may be left out
//	n, m      a positive number; [n] may be left out
//	by        any number
//	stage     another stage
//	at        a loop of that other stage
//	slice     a slice that the stage reads
type command struct {
	name, params string
	apply        func(*scheduler, operands) error
}

// Operands are the arguments of a call, for one of its stage's nests.
type operands struct {
	store   *ir.Op   // of the stage, in that nest
	loops   []*ir.Op // for i, j and at, in order
	numbers []int64
	other   *ir.Op // a store of the other stage
	slice   string
}

// commands is a function as some rewrites are made of others.
func commands() []command {
	return []command{
		{"split", "i, n", func(s *scheduler, o operands) error { return s.split(o.loops[0], o.numbers[0]) }},
		{"tile", "i, j, n, m", (*scheduler).tile},
		{"interchange", "i, j", (*scheduler).interchange},
		{"coalesce", "i, j", func(s *scheduler, o operands) error { return s.coalesce(o.loops[0], o.loops[1]) }},
		{"shift", "i, by", func(s *scheduler, o operands) error { return s.shift(o.loops[0], o.numbers[0]) }},
		{"reverse", "i", func(s *scheduler, o operands) error { return s.reverse(o.loops[0]) }},
		{"unroll", "i, [n]", (*scheduler).unroll},
		{"jam", "i, n", func(s *scheduler, o operands) error { return s.jam(o.loops[0], o.numbers[0]) }},
		{"vectorize", "i, [n]", (*scheduler).vectorize},
		{"parallel", "i", func(s *scheduler, o operands) error { return s.parallel(o.loops[0]) }},
		{"fission", "i, [j]", func(s *scheduler, o operands) error { return s.fission(o.loops[0], append(o.loops, o.store)[1]) }},
		{termsCommand, "i, n", (*scheduler).terms},
		{"pivot", "i", func(s *scheduler, o operands) error { return s.pivot(o.loops[0]) }},
		{"partition", "i, j", func(s *scheduler, o operands) error { return s.partition(o.loops[0], o.loops[1]) }},
		{"align", "i, j", func(s *scheduler, o operands) error { return s.align(o.loops[0], o.loops[1]) }},
		{"privatize", "i", (*scheduler).privatize},
		{"cache", "slice, i", (*scheduler).cache},
		{"gather", "slice, i", (*scheduler).gather},
		{"segment", "i, j, n", func(s *scheduler, o operands) error { return s.segment(o.loops[0], o.loops[1], o.numbers[0]) }},
		{"skew", "i, j, by", func(s *scheduler, o operands) error { return s.skew(o.loops[0], o.loops[1], o.numbers[0]) }},
		{"strips", "i, n", func(s *scheduler, o operands) error { return s.strips(o.loops[0], o.numbers[0]) }},
		{"unflatten", "i, stage, at", func(s *scheduler, o operands) error { return s.unflatten(o.loops[0], o.loops[1]) }},
		{"divide", "i", func(s *scheduler, o operands) error { return s.divide(o.loops[0]) }},
		{"time_tile", "i, n, m, [n]", (*scheduler).timeTile},
		{"wavefront", "i, j, n, m, [n]", (*scheduler).wavefront},
		{"peel", "i", func(s *scheduler, o operands) error { return s.peel(o.loops[0]) }},
		{"fuse", "stage, at", (*scheduler).fuse},
		{"inline", "", (*scheduler).inline},
		{"compute_at", "stage, at", (*scheduler).computeAt},
		{"store_at", "stage, at", (*scheduler).storeAt},
		{"gpu_tile", "i, j, n, m", (*scheduler).gpuTile},
	}
}

// suits checks that a command means something on the scheduler's machine.
func (s *scheduler) suits(name string, o operands) error {
	if !s.machine.GPU {
		if name == "gpu_tile" {
			return errors.New("it belongs in a gpu schedule")
		}
		return nil
	}
	switch name {
	case "vectorize", "parallel", "strips":
		return errors.New("it belongs in a cpu schedule; on a GPU, gpu_tile picks the loops for threads")
	case "store_at", "time_tile", "gather", "segment":
		return errors.New("it belongs in a cpu schedule, as it would leave a GPU's threads long runs of serial work")
	}
	return sparesGroups(name, o)
}

func commandNamed(name string) (command, bool) {
	table := commands()
	if i := slices.IndexFunc(table, func(c command) bool { return c.name == name }); i >= 0 {
		return table[i], true
	}
	return command{}, false
}

// follow carries out a directive. Of one for another kind of machine, it only
// checks the spelling.
func (s *scheduler) follow(d ir.Directive) error {
	target, calls, err := parseDirective(d)
	for _, c := range storageFirst(calls) {
		if err := s.obey(c, target == s.target()); err != nil {
			return err
		}
	}
	return err
}

// target returns the word that starts a directive for the scheduler's machine.
func (s *scheduler) target() string {
	if s.machine.GPU {
		return "gpu"
	}
	return "cpu"
}

func (s *scheduler) obey(c call, inForce bool) error {
	cmd, params, err := c.command()
	if err != nil || !inForce {
		return err
	}
	named := s.stores
	if cmd.name == termsCommand {
		named = s.totals
	}
	stores, err := named(c.stage)
	if err != nil {
		return err
	}
	nests, err := s.resolve(c, params, stores)
	for _, o := range nests {
		s.manual[sliceName(o.store)] = true
		s.manual[sliceName(o.store)+termsSuffix] = true
		if o.other != nil {
			s.manual[sliceName(o.other)] = true
		}
		refusal := s.suits(cmd.name, o)
		if refusal == nil {
			refusal = cmd.apply(s, o)
		}
		if refusal != nil {
			return ir.Errorf(c.name.pos, "cannot apply %s to %s: %v", c.name.text, c.stage.text, refusal)
		}
	}
	return err
}

// command looks up c's command, and returns the parameters that c has arguments for.
func (c call) command() (cmd command, params []string, err error) {
	cmd, ok := commandNamed(c.name.text)
	if !ok {
		var names []string
		for _, cmd := range commands() {
			names = append(names, cmd.name)
		}
		return cmd, nil, ir.Errorf(c.name.pos, "unknown schedule command %s; %s", c.name.text, listing("command", names))
	}
	params = strings.Fields(strings.ReplaceAll(cmd.params, ",", ""))
	if len(c.args) > len(params) || len(c.args) < len(params)-strings.Count(cmd.params, "[") {
		return cmd, nil, ir.Errorf(c.name.pos, "wrong number of arguments; want %s(%s)", cmd.name, cmd.params)
	}
	return cmd, params[:len(c.args)], nil
}

// resolve returns the operands of c for each nest that has the loops it names.
func (s *scheduler) resolve(c call, params []string, stores []*ir.Op) (nests []operands, err error) {
	for _, store := range stores {
		o, failure := s.operands(c, params, store, stores)
		if failure != nil {
			err = failure
		} else if !slices.ContainsFunc(nests, func(other operands) bool { return slices.Equal(other.loops, o.loops) }) {
			nests = append(nests, o)
		}
	}
	if nests != nil {
		return nests, nil
	}
	return nil, err
}

func (s *scheduler) operands(c call, params []string, store *ir.Op, stores []*ir.Op) (o operands, err error) {
	o.store = store
	var others []*ir.Op
	for k := 0; k < len(params) && err == nil; k++ {
		switch arg := c.args[k]; params[k] {
		case "i", "j", "[j]":
			loop := loopNamed(store, arg.text)
			if o.loops = append(o.loops, loop); loop == nil {
				err = noSuchLoop(arg, c.stage.text, stores)
			}
		case "stage":
			others, err = s.stores(arg)
		case "at":
			found := slices.IndexFunc(others, func(other *ir.Op) bool { return loopNamed(other, arg.text) != nil })
			if found < 0 {
				return o, noSuchLoop(arg, c.args[k-1].text, others)
			}
			o.other, o.loops = others[found], append(o.loops, loopNamed(others[found], arg.text))
		case "slice":
			o.slice = arg.text
		default:
			least := int64(1)
			if params[k] == "by" {
				least = -maxNumber
			}
			var n int64
			n, err = number(arg, least)
			o.numbers = append(o.numbers, n)
		}
	}
	if err == nil && o.slice != "" {
		o.slice = sliceRead(o.loops[0], o.slice)
	}
	return o, err
}
