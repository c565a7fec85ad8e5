#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// The frame is in R26. Go's callers keep nothing in registers across a call,
// and the code leaves R18, R28 and R29 alone.

// func Call(entry uintptr, frame unsafe.Pointer) (status uint64)
TEXT ·Call(SB), NOSPLIT, $0-24
	NO_LOCAL_POINTERS
	CALL runtime·entersyscall(SB)
	MOVD entry+0(FP), R0
	MOVD frame+8(FP), R26
	CALL (R0)
	MOVD R0, status+16(FP)
	CALL runtime·exitsyscall(SB)
	RET

// func CallBrief(entry uintptr, record unsafe.Pointer, details *Details) (status uint64)
// The stack frame is BriefFrameSize + FrameAlign, and starts above the saved R30.
TEXT ·CallBrief(SB), 0, $8256-32
	NO_LOCAL_POINTERS
	ADD $(8+const_FrameAlign-1), RSP, R26
	AND $-const_FrameAlign, R26
	MOVD record+8(FP), R0
	MOVD R0, const_FrameRecord(R26)
	MOVD $1, R0
	MOVD R0, const_FrameBrief(R26)
	MOVD entry+0(FP), R0
	CALL (R0)
	MOVD R0, status+24(FP)
	CBNZ R0, report
	RET

report:
	ADD $const_FrameDetails, R26, R0
	MOVD details+16(FP), R1
	VLD1 (R0), [V0.B16, V1.B16, V2.B16, V3.B16]
	VST1 [V0.B16, V1.B16, V2.B16, V3.B16], (R1)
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
