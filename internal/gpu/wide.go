package gpu

// This file merges accesses to adjacent, aligned elements into wide ones:
//
//	a = x[4i]; b = x[4i+1]; c = x[4i+2]; d = x[4i+3]  =>  a, b, c, d = loadwide x[4i]
//
// Loads merge at the first of them and stores at the last. Elements of under
// four bytes travel packed in words.

import (
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A run is loads, or stores, of one size whose offsets differ by constants, and
// which can all move to one place.
type run struct {
	runKey
	start   poly.Poly
	members map[int64]*ir.Op // by the constant added to start
}

type runKey struct {
	code   ir.Code
	base   *ir.Value
	size   int64
	offset string
}

// maxOpenRuns keeps the search linear.
const maxOpenRuns = 64

func findRuns(task *ir.Func) []*run {
	aliases, polys := alias.Analyze(task), poly.Cache{}
	var all []*run
	var visit func(*ir.Block)
	visit = func(block *ir.Block) {
		var open []*run
		for _, op := range block.Ops {
			for _, region := range op.Regions {
				visit(region)
			}
			if op.IsPure() {
				continue
			}
			key, start, at := keyOf(op, polys)
			open = slices.DeleteFunc(open, func(r *run) bool {
				if r.runKey == key {
					return r.members[at] != nil
				}
				return r.isEndedBy(op, aliases)
			})
			if key.base == nil {
				continue
			}
			k := slices.IndexFunc(open, func(r *run) bool { return r.runKey == key })
			if k < 0 {
				r := &run{key, start, map[int64]*ir.Op{}}
				all, open = append(all, r), append(open[max(len(open)-maxOpenRuns, 0):], r)
				k = len(open) - 1
			}
			open[k].members[at] = op
		}
	}
	visit(task.Body)
	return all
}

func keyOf(op *ir.Op, polys poly.Cache) (key runKey, start poly.Poly, at int64) {
	if op.Code != ir.Load && op.Code != ir.Store || op.AccessType() == ir.Ptr || op.AccessType() == ir.Bool {
		return key, nil, 0
	}
	at, start = polys.Of(op.Args[1]).Constant()
	return runKey{op.Code, op.Args[0], int64(op.AccessType().Size()), start.String()}, start, at
}

// isEndedBy reports whether the members of r cannot move past op.
func (r *run) isEndedBy(op *ir.Op, aliases *alias.Analysis) bool {
	conflicts := ir.Writes
	if r.code == ir.Store {
		conflicts |= ir.Reads
	}
	if isAccess(op) {
		return op.Code.OwnEffects()&conflicts != 0 && aliases.MayAlias(op.Args[0], r.base)
	}
	return op.Effects()&(conflicts|ir.Jumps|ir.Spins) != 0
}

// pack returns the members that fill the given bytes from at on, or nil.
func (r *run) pack(at, bytes int64) (ops []*ir.Op) {
	for end := at + bytes; at < end; at += r.size {
		if r.members[at] == nil {
			return nil
		}
		ops = append(ops, r.members[at])
	}
	return ops
}

// packs divides r into packs of two or more members, if its start is aligned so.
func (r *run) packs(alignment int64) (packs [][]*ir.Op) {
	ats := slices.Sorted(maps.Keys(r.members))
	for i, next := 0, ats[0]; i < len(ats); i++ {
		for bytes := alignment; bytes > r.size && ats[i] >= next; bytes /= 2 {
			if ops := r.pack(ats[i], bytes); ops != nil && ats[i]%bytes == 0 {
				packs, next = append(packs, ops), ats[i]+bytes
			}
		}
	}
	return packs
}

// widest returns the bytes in the largest pack that r can have.
func (r *run) widest() int64 {
	widest := r.size
	for _, ops := range r.packs(wideBytes) {
		widest = max(widest, int64(len(ops))*r.size)
	}
	return widest
}

// Widen merges the accesses of a task, as far as the facts show them to be aligned.
func Widen(task *ir.Func, facts Facts) {
	packs, remaining := map[*ir.Op][]*ir.Op{}, map[*ir.Op]int{}
	for _, r := range findRuns(task) {
		for _, ops := range r.packs(facts.alignment(r.base, r.start)) {
			remaining[ops[0]] = len(ops)
			for _, op := range ops {
				packs[op] = ops
			}
		}
	}
	loaded := map[*ir.Op]tuple{}
	ir.Rewrite(task, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		ops := packs[op]
		if ops == nil {
			return nil, false
		}
		k, first := slices.Index(ops, op), ops[0]
		offset := func() *ir.Value { return b.WithInt(ir.Sub, op.Args[1], int64(k*op.AccessType().Size())) }
		if op.Code == ir.Store {
			if remaining[first]--; remaining[first] == 0 {
				storePack(b, offset(), ops)
			}
			return nil, true
		}
		if loaded[first] == nil {
			loaded[first] = loadPack(b, op.Args[0], offset(), ops)
		}
		return loaded[first][k : k+1], true
	})
}

// wordsOf returns the type of the words that carry a pack, and how many members each holds.
func wordsOf(ops []*ir.Op) (word ir.Type, members int) {
	size := ops[0].AccessType().Size()
	word = ir.IntType(max(size, min(size*len(ops), 4)), false)
	return word, word.Size() / size
}

func loadPack(b *ir.Builder, base, offset *ir.Value, ops []*ir.Op) (values tuple) {
	word, members := wordsOf(ops)
	code := ir.LoadWide
	if members == len(ops) {
		code = ir.Load
	}
	words := b.Emit(code, slices.Repeat([]ir.Type{word}, len(ops)/members), base, offset).Results
	for k, op := range ops {
		t := op.AccessType()
		values = append(values, b.Bitcast(t, b.Convert(t.Unsigned(), b.WithInt(ir.Shr, words[k/members], int64(k%members*t.Bits())))))
	}
	return values
}

func storePack(b *ir.Builder, offset *ir.Value, ops []*ir.Op) {
	word, members := wordsOf(ops)
	var stored, words tuple
	for _, op := range ops {
		stored = append(stored, op.Stored())
	}
	for parts := range slices.Chunk(stored, members) {
		words = append(words, packWord(b, word, parts))
	}
	code := ir.StoreWide
	if len(words) == 1 {
		code = ir.Store
	}
	b.Emit(code, nil, append(tuple{ops[0].Args[0], offset}, words...)...)
}

// packWord emits a word that holds the bits of the parts, the first lowest.
func packWord(b *ir.Builder, t ir.Type, parts tuple) *ir.Value {
	word := b.Func.Zero(t)
	for k, v := range parts {
		word = b.Or(word, b.WithInt(ir.Shl, b.Convert(t, b.Bitcast(v.Type.Unsigned(), v)), int64(k*v.Type.Bits())))
	}
	return word
}
