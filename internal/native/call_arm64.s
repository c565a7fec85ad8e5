#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// The frame is in R26. Go's callers keep nothing in registers across a call,
// and the code leaves R18, R28 and R29 alone.

// Start's stack frame holds the saved R30, the arguments and the result of finish,
// and then an aligned StackFrame.
#define OUTGOING 56

// func Start(e *Entry, record unsafe.Pointer) error
TEXT ·Start(SB), 0, $8304-32
	NO_LOCAL_POINTERS
	ADD $(OUTGOING+const_FrameAlign-1), RSP, R26
	AND $-const_FrameAlign, R26
	MOVD e+0(FP), R0
	MOVD Entry_Address(R0), R0
	CBZ R0, stopped
	MOVD record+8(FP), R1
	MOVD R1, const_FrameRecord(R26)
	MOVD $1, R1
	MOVD R1, const_FrameBrief(R26)
	CALL (R0)
	CBNZ R0, stopped
	MOVD ZR, ret_itable+16(FP)
	MOVD ZR, ret_data+24(FP)
	RET

stopped:
	MOVD R0, 32(RSP)
	MOVD R26, 24(RSP)
	MOVD record+8(FP), R0
	MOVD R0, 16(RSP)
	MOVD e+0(FP), R0
	MOVD R0, 8(RSP)
	CALL ·finish(SB)
	MOVD 40(RSP), R0
	MOVD 48(RSP), R1
	MOVD R0, ret_itable+16(FP)
	MOVD R1, ret_data+24(FP)
	RET

// func CallBrief(address uintptr, frame, record unsafe.Pointer) (status uint64)
TEXT ·CallBrief(SB), NOSPLIT, $0-32
	NO_LOCAL_POINTERS
	MOVD frame+8(FP), R26
	MOVD record+16(FP), R0
	MOVD R0, const_FrameRecord(R26)
	MOVD $1, R0
	MOVD R0, const_FrameBrief(R26)
	MOVD address+0(FP), R0
	CALL (R0)
	MOVD R0, status+24(FP)
	RET

// func CallLong(address uintptr, frame, record unsafe.Pointer) (status uint64)
TEXT ·CallLong(SB), NOSPLIT, $0-32
	NO_LOCAL_POINTERS
	CALL runtime·entersyscall(SB)
	MOVD frame+8(FP), R26
	MOVD record+16(FP), R0
	MOVD R0, const_FrameRecord(R26)
	MOVD ZR, const_FrameBrief(R26)
	MOVD address+0(FP), R0
	CALL (R0)
	MOVD R0, status+24(FP)
	CALL runtime·exitsyscall(SB)
	RET

// func Pause()
// YIELD takes no time on most cores; this takes about as long as x86's PAUSE.
TEXT ·Pause(SB), NOSPLIT, $0-0
	ISB $15
	RET

// func cacheType() uint64
TEXT ·cacheType(SB), NOSPLIT, $0-8
	MRS CTR_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// func cleanData(start, end, line uintptr)
TEXT ·cleanData(SB), NOSPLIT, $0-24
	MOVD start+0(FP), R0
	MOVD end+8(FP), R1
	MOVD line+16(FP), R2

next:
	DC CVAU, R0
	ADD R2, R0
	CMP R1, R0
	BLO next
	RET

// func invalidateInstructions(start, end, line uintptr)
TEXT ·invalidateInstructions(SB), NOSPLIT, $0-24
	MOVD start+0(FP), R0
	MOVD end+8(FP), R1
	MOVD line+16(FP), R2
	DSB $11 // ISH

next:
	WORD $0xd50b7520 // IC IVAU, R0, which the assembler lacks
	ADD R2, R0
	CMP R1, R0
	BLO next
	DSB $11
	ISB $15
	RET
