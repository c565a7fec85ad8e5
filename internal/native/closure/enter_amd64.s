//go:build !go1.27

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// The stack holds the held pointers, room to spill the body's other argument, and the registers.
#define REGISTERS 104

#define EACH_REGISTER(DO) \
	DO(AX, 0); DO(BX, 1); DO(CX, 2); DO(DI, 3); DO(SI, 4); DO(R8, 5); \
	DO(R9, 6); DO(R10, 7); DO(R11, 8); DO(X0, 9); DO(X1, 10); DO(X2, 11); \
	DO(X3, 12); DO(X4, 13); DO(X5, 14); DO(X6, 15); DO(X7, 16); DO(X8, 17); \
	DO(X9, 18); DO(X10, 19); DO(X11, 20); DO(X12, 21); DO(X13, 22); DO(X14, 23)

#define SAVE(r, n) MOVQ r, (REGISTERS+8*n)(SP)
#define LOAD(r, n) MOVQ (REGISTERS+8*n)(SP), r

// Go calls this as it does its own functions, with the function value in DX and
// zero in X15. Nothing can stop a goroutine in here, so no stack map is needed.
TEXT enter<>(SB), NOSPLIT, $296-0
	NO_LOCAL_POINTERS
	EACH_REGISTER(SAVE)
	MOVUPS X15, 0(SP)
	MOVUPS X15, 16(SP)
	MOVUPS X15, 32(SP)
	MOVUPS X15, 48(SP)
	MOVUPS X15, 64(SP)
	MOVUPS X15, 80(SP)
	LEAQ REGISTERS(SP), AX
	MOVQ function_pointers(DX), SI
	MOVQ (function_pointers+8)(DX), CX
	JMP next

hold:
	MOVQ (SI)(CX*8), BX
	MOVQ (AX)(BX*1), BX
	MOVQ BX, (SP)(CX*8)

next:
	DECQ CX
	JGE hold
	MOVQ function_body(DX), DX
	MOVQ (DX), BX
	CALL BX
	EACH_REGISTER(LOAD)
	RET

DATA ·entry(SB)/8, $enter<>(SB)
GLOBL ·entry(SB), RODATA|NOPTR, $8
