//go:build !go1.27

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// After the saved R30, the stack holds the held pointers, room to spill the body's other
// argument, and the registers.
#define HELD 8
#define REGISTERS 112

#define EACH_PAIR(INTS, FLOATS) \
	INTS(R0, R1, 0); INTS(R2, R3, 2); INTS(R4, R5, 4); INTS(R6, R7, 6); \
	INTS(R8, R9, 8); INTS(R10, R11, 10); INTS(R12, R13, 12); INTS(R14, R15, 14); \
	FLOATS(F0, F1, 16); FLOATS(F2, F3, 18); FLOATS(F4, F5, 20); FLOATS(F6, F7, 22); \
	FLOATS(F8, F9, 24); FLOATS(F10, F11, 26); FLOATS(F12, F13, 28); FLOATS(F14, F15, 30)

#define SAVE(a, b, n) STP (a, b), (REGISTERS+8*n)(RSP)
#define LOAD(a, b, n) LDP (REGISTERS+8*n)(RSP), (a, b)
#define FSAVE(a, b, n) FSTPD (a, b), (REGISTERS+8*n)(RSP)
#define FLOAD(a, b, n) FLDPD (REGISTERS+8*n)(RSP), (a, b)

// Go calls this as it does its own functions, with the function value in R26.
// Nothing can stop a goroutine in here, so no stack map is needed.
TEXT enter<>(SB), NOSPLIT, $360-0
	NO_LOCAL_POINTERS
	EACH_PAIR(SAVE, FSAVE)
	ADD $HELD, RSP, R1
	STP (ZR, ZR), 0(R1)
	STP (ZR, ZR), 16(R1)
	STP (ZR, ZR), 32(R1)
	STP (ZR, ZR), 48(R1)
	STP (ZR, ZR), 64(R1)
	STP (ZR, ZR), 80(R1)
	ADD $REGISTERS, RSP, R0
	LDP function_pointers(R26), (R2, R3)
	B next

hold:
	MOVD (R2)(R3<<3), R4
	MOVD (R0)(R4), R4
	MOVD R4, (R1)(R3<<3)

next:
	SUBS $1, R3
	BGE hold
	MOVD function_body(R26), R26
	MOVD (R26), R1
	CALL (R1)
	EACH_PAIR(LOAD, FLOAD)
	RET

DATA ·entry(SB)/8, $enter<>(SB)
GLOBL ·entry(SB), RODATA|NOPTR, $8
