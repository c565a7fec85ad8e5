package rules

// This file lists the rewrite rules. Each is exact: integers wrap, and a float
// keeps its bits, infinities and signed zeros included, though one NaN may
// become another. ir.Fold already knows x+0, x*1, x&-1 and their kin. The
// first rule that matches wins, and no rule may undo another.

// logic is about conditions and bits.
var logic = []rule{
	{from: not(not(x)), to: x},
	{from: not(eq(x, y)), to: ne(x, y)},
	{from: not(ne(x, y)), to: eq(x, y)},
	{from: not(lt(x, y)), to: le(y, x), when: isInt}, // a NaN fails both
	{from: not(le(x, y)), to: lt(y, x), when: isInt},
	{from: eq(x, x), to: one, when: notFloat},
	{from: ne(x, x), to: zero, when: notFloat},
	{from: le(x, x), to: one, when: isInt},
	{from: lt(x, x), to: zero},
	{from: eq(x, one), to: x, when: isBool},
	{from: ne(x, zero), to: x, when: isBool},
	{from: eq(x, zero), to: not(x), when: isBool},
	{from: ne(x, one), to: not(x), when: isBool},
	{from: and(x, x), to: x},
	{from: or(x, x), to: x},
	{from: xor(x, x), to: zero},
	{from: xor(x, minusOne), to: not(x)},
	{from: and(x, not(x)), to: zero},
	{from: or(x, not(x)), to: minusOne},
	{from: and(and(x, y), x), to: and(x, y)},
	{from: or(or(x, y), x), to: or(x, y)},
	{from: and(or(x, y), x), to: x},
	{from: or(and(x, y), x), to: x},
	{from: xor(xor(x, y), x), to: y},
	{from: choose(not(z), x, y), to: choose(z, y, x)},
	{from: choose(z, x, zero), to: and(z, x), when: isBool},
	{from: choose(z, one, x), to: or(z, x), when: isBool},
	{from: choose(z, zero, x), to: and(not(z), x), when: isBool},
	{from: choose(z, x, one), to: or(not(z), x), when: isBool},
	{from: choose(z, choose(z, x, w), y), to: choose(z, x, y)},
	{from: choose(z, x, choose(z, w, y)), to: choose(z, x, y)},
	{from: bitcast(bitcast(x)), to: bitcast(x)},
}

// conversions shortens chains of them.
var conversions = []rule{
	{from: convert(convert(x)), to: convert(x), when: skipsMiddle},
	{from: ne(convert(x), zero), to: x, when: isBool},
	{from: eq(convert(x), zero), to: not(x), when: isBool},
}

// regrouping moves integer terms about, which wrap-around allows. Floats would round.
var regrouping = []rule{
	{from: sub(x, x), to: zero, when: isInt},
	{from: sub(x, c), to: add(x, neg(c)), when: isInt},
	{from: sub(zero, x), to: neg(x), when: isInt},
	{from: add(sub(x, y), y), to: x, when: isInt},
	{from: sub(add(x, y), y), to: x, when: isInt},
	{from: sub(x, add(x, y)), to: neg(y), when: isInt},
	{from: sub(x, sub(x, y)), to: y, when: isInt},
	{from: sub(sub(x, y), x), to: neg(y), when: isInt},
	{from: sub(add(x, y), add(x, z)), to: sub(y, z), when: isInt},
	{from: sub(mul(add(x, c), y), mul(x, y)), to: mul(y, c), when: isInt}, // the length of a row
	{from: add(add(x, c), d), to: add(x, add(c, d)), when: isInt},
	{from: add(sub(c, x), d), to: sub(add(c, d), x), when: isInt},
	{from: sub(d, add(x, c)), to: sub(sub(d, c), x), when: isInt},
	{from: add(convert(add(x, c)), d), to: add(convert(x), add(convert(c), d)), when: truncates},
	{from: mul(mul(x, c), d), to: mul(x, mul(c, d)), when: isInt},
	{from: mul(neg(x), c), to: mul(x, neg(c)), when: isInt},
	{from: mul(x, minusOne), to: neg(x), when: isInt},
	{from: add(x, neg(y)), to: sub(x, y), when: isInt},
	{from: add(convert(sub(x, convert(y))), y), to: convert(x), when: undoesWidening},
}

// algebra holds whatever the ranges.
var algebra = []rule{
	{from: neg(neg(x)), to: x},
	{from: sub(x, neg(y)), to: add(x, y)},
	{from: add(x, neg(y)), to: sub(x, y), when: isFloat},
	{from: mul(neg(x), neg(y)), to: mul(x, y)},
	{from: mul(neg(x), c), to: mul(x, neg(c)), when: isFloat},
	{from: mul(x, one), to: x},
	{from: div(x, one), to: x},
	{from: mul(x, minusOne), to: neg(x), when: isFloat},
	{from: sub(x, zero), to: x},                    // -0 - 0 is -0, but -0 + 0 is +0
	{from: add(x, c), to: x, when: isNegativeZero}, // as a reduction starts
	{from: div(x, c), to: mul(x, div(one, c)), when: hasReciprocal},
	{from: fma(x, one, z), to: add(x, z)},
	{from: fma(x, minusOne, z), to: sub(z, x)},
	{from: fma(x, y, c), to: mul(x, y), when: isNegativeZero},
	{from: fma(neg(x), neg(y), z), to: fma(x, y, z)},
	{from: fma(neg(x), c, z), to: fma(x, neg(c), z)},
	{from: add(mul(convert(x), convert(y)), mul(z, w)), to: fma(convert(x), convert(y), mul(z, w)), when: isExactProduct}, // as in complex64
	{from: sub(mul(convert(x), convert(y)), mul(z, w)), to: fma(convert(x), convert(y), neg(mul(z, w))), when: isExactProduct},
	{from: abs(abs(x)), to: abs(x)},
	{from: abs(neg(x)), to: abs(x)},
	{from: mul(abs(x), abs(x)), to: mul(x, x)},

	// Package math takes float64, but these are as exact in float32.
	{from: abs(convert(x)), to: convert(abs(x)), when: isSingle(x)},
	{from: floor(convert(x)), to: convert(floor(x)), when: isSingle(x)},
	{from: ceil(convert(x)), to: convert(ceil(x)), when: isSingle(x)},
	{from: trunc(convert(x)), to: convert(trunc(x)), when: isSingle(x)},
	{from: nearest(convert(x)), to: convert(nearest(x)), when: isSingle(x)},
	{from: least(convert(x), convert(y)), to: convert(least(x, y)), when: areSingle},
	{from: most(convert(x), convert(y)), to: convert(most(x, y)), when: areSingle},
	{from: least(convert(x), c), to: convert(least(x, convert(c))), when: fitsSingle},
	{from: most(convert(x), c), to: convert(most(x, convert(c))), when: fitsSingle},
	{from: lt(convert(x), convert(y)), to: lt(x, y), when: areSingle},
	{from: le(convert(x), convert(y)), to: le(x, y), when: areSingle},
	{from: lt(convert(x), c), to: lt(x, convert(c)), when: fitsSingle},
	{from: lt(c, convert(x)), to: lt(convert(c), x), when: fitsSingle},

	{from: least(x, x), to: x},
	{from: most(x, x), to: x},
	{from: least(least(x, y), x), to: least(x, y)},
	{from: most(most(x, y), x), to: most(x, y)},
	{from: least(least(x, c), d), to: least(x, least(c, d))},
	{from: most(most(x, c), d), to: most(x, most(c, d))},
	{from: choose(lt(x, y), x, y), to: least(x, y), when: isInt}, // floats differ on NaN and zeros
	{from: choose(le(x, y), x, y), to: least(x, y), when: isInt},
	{from: choose(lt(x, y), y, x), to: most(x, y), when: isInt},
	{from: choose(le(x, y), y, x), to: most(x, y), when: isInt},
	{from: choose(lt(x, y), y, least(x, z)), to: most(least(x, z), y), when: both(isInt, atMost(y, z))}, // clamps
	{from: choose(lt(y, x), y, most(x, z)), to: least(most(x, z), y), when: both(isInt, atMost(z, y))},
	{from: choose(lt(c, x), c, atLeast(d, x)), to: upTo(c, atLeast(d, x)), when: floatsInOrder(d, c)}, // each is one instruction
	{from: choose(lt(x, d), d, upTo(c, x)), to: upTo(c, atLeast(d, x)), when: floatsInOrder(d, c)},
	{from: choose(lt(x, zero), neg(x), x), to: most(x, neg(x)), when: isSigned},
	{from: choose(eq(x, y), x, y), to: y, when: notFloat},
	{from: choose(ne(x, y), x, y), to: x, when: notFloat},

	{from: shl(zero, x), to: zero},
	{from: shr(zero, x), to: zero},
	{from: shl(x, c), to: zero, when: passesWidth},
	{from: shl(shl(x, c), d), to: shl(x, add(c, d)), when: shiftsAdd},
	{from: shr(shr(x, c), d), to: shr(x, add(c, d)), when: shiftsAdd},
	{from: shl(shr(x, c), c), to: and(x, shl(minusOne, c))},
	{from: shr(shl(x, c), c), to: and(x, shr(minusOne, c)), when: isUnsigned},
	{from: shr(and(x, c), d), to: and(shr(x, d), shr(c, d))},
	{from: and(and(x, c), d), to: and(x, and(c, d))},
	{from: or(or(x, c), d), to: or(x, or(c, d))},
	{from: xor(xor(x, c), d), to: xor(x, xor(c, d))},
	{from: or(and(x, c), and(x, d)), to: and(x, or(c, d))},
	{from: eq(add(x, c), d), to: eq(x, sub(d, c)), when: isInt},
	{from: ne(add(x, c), d), to: ne(x, sub(d, c)), when: isInt},
	{from: eq(choose(z, c, x), d), to: choose(z, eq(c, d), eq(x, d)), when: isInt}, // a switch on what a helper has returned
	{from: eq(choose(z, x, c), d), to: choose(z, eq(x, d), eq(c, d)), when: isInt},
	{from: ne(choose(z, c, x), d), to: choose(z, ne(c, d), ne(x, d)), when: isInt},
	{from: ne(choose(z, x, c), d), to: choose(z, ne(x, d), ne(c, d)), when: isInt},
	{from: eq(sub(x, y), zero), to: eq(x, y), when: isInt},
	{from: ne(sub(x, y), zero), to: ne(x, y), when: isInt},
	{from: eq(rem(x, c), zero), to: eq(and(x, sub(c, one)), zero), when: isPowerOfTwo},
	{from: ne(rem(x, c), zero), to: ne(and(x, sub(c, one)), zero), when: isPowerOfTwo},
	{from: add(mul(div(x, y), y), rem(x, y)), to: x},
	{from: lt(div(x, y), div(z, y)), to: and(lt(x, z), lt(sub(y, one), sub(z, mul(div(x, y), y)))), when: both(isUnsigned, isVariable(y))}, // one division less
	{from: sub(x, mul(div(x, y), y)), to: rem(x, y), when: both(isInt, isVariable(y))},
}

// atLeast and upTo are the clamps that an if statement makes, which let a NaN through.
func atLeast(limit, v *pattern) *pattern { return choose(lt(v, limit), limit, v) }
func upTo(limit, v *pattern) *pattern    { return choose(lt(limit, v), limit, v) }

// bounded needs ranges. Go's division truncates, so most of it needs a dividend
// that is not negative.
var bounded = []rule{
	{from: least(x, y), to: x, when: atMost(x, y)},
	{from: most(x, y), to: y, when: atMost(x, y)},
	{from: least(x, c), to: c, when: atMost(c, x)},
	{from: div(x, y), to: zero, when: isRemainder(x, y)},
	{from: rem(x, y), to: x, when: isRemainder(x, y)},
	{from: div(mul(x, y), y), to: x, when: exactMultiple},
	{from: rem(mul(x, y), y), to: zero, when: exactMultiple},
	{from: div(add(mul(x, y), z), y), to: x, when: both(exactRow, isRemainder(z, y))},
	{from: rem(add(mul(x, y), z), y), to: z, when: both(exactRow, isRemainder(z, y))},
	{from: div(x, c), to: shr(x, exponent), when: both(isPowerOfTwo, nonNegative(x))},
	{from: rem(x, c), to: and(x, sub(c, one)), when: both(isPowerOfTwo, nonNegative(x))},
	{from: div(div(x, c), d), to: div(x, mul(c, d)), when: divisorsMultiply},
	{from: shr(shl(x, c), c), to: x, when: exactMultiple},
	{from: shr(mul(x, c), d), to: mul(x, shr(c, d)), when: both(exactMultiple, shiftDivides)},
	{from: and(x, c), to: x, when: maskKeeps(x)},
	{from: and(x, c), to: zero, when: maskClears(x)},
	{from: and(or(x, y), c), to: and(x, c), when: maskClears(y)},
	{from: shr(or(x, y), c), to: shr(x, c), when: shiftClears(y)},
}

// widening does arithmetic on narrow counters in I64, where package poly can see it.
var widening = []rule{
	{from: convert(add(x, y)), to: add(convert(x), convert(y)), when: widensExactly},
	{from: convert(sub(x, y)), to: sub(convert(x), convert(y)), when: widensExactly},
	{from: convert(mul(x, y)), to: mul(convert(x), convert(y)), when: widensExactly},
	{from: convert(shl(x, c)), to: shl(convert(x), convert(c)), when: widensExactly},
	{from: lt(convert(x), y), to: lt(x, convert(y)), when: comparesCounter(0)},
	{from: le(convert(x), y), to: le(x, convert(y)), when: comparesCounter(0)},
	{from: lt(y, convert(x)), to: lt(convert(y), x), when: comparesCounter(1)},
	{from: le(y, convert(x)), to: le(convert(y), x), when: comparesCounter(1)},
}
