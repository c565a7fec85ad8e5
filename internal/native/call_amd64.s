#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// The frame is in R15. Both calls have a stack frame of their own, so the
// assembler restores BP; the ABI wrapper restores R14 and X15.

// func Call(entry uintptr, frame unsafe.Pointer) (status uint64)
TEXT ·Call(SB), NOSPLIT, $8-24
	NO_LOCAL_POINTERS
	MOVQ BP, 0(SP)
	CALL runtime·entersyscall(SB)
	MOVQ entry+0(FP), AX
	MOVQ frame+8(FP), R15
	CALL AX
	MOVQ AX, status+16(FP)
	MOVQ 0(SP), BP // the tracer follows frame pointers in exitsyscall
	CALL runtime·exitsyscall(SB)
	RET

// func CallBrief(entry uintptr, record unsafe.Pointer, details *Details) (status uint64)
// The stack frame is BriefFrameSize + FrameAlign.
TEXT ·CallBrief(SB), 0, $8256-32
	NO_LOCAL_POINTERS
	LEAQ (const_FrameAlign-1)(SP), R15
	ANDQ $-const_FrameAlign, R15
	MOVQ record+8(FP), AX
	MOVQ AX, const_FrameRecord(R15)
	MOVQ $1, const_FrameBrief(R15)
	MOVQ entry+0(FP), AX
	CALL AX
	MOVQ AX, status+24(FP)
	TESTQ AX, AX
	JNZ report
	RET

report:
	LEAQ const_FrameDetails(R15), SI
	MOVQ details+16(FP), DI
	MOVUPS 0(SI), X0
	MOVUPS 16(SI), X1
	MOVUPS 32(SI), X2
	MOVUPS 48(SI), X3
	MOVUPS X0, 0(DI)
	MOVUPS X1, 16(DI)
	MOVUPS X2, 32(DI)
	MOVUPS X3, 48(DI)
	RET

// func Pause()
TEXT ·Pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

// func cpuid(leaf, subleaf uint32) (eax, ebx, ecx uint32)
TEXT ·cpuid(SB), NOSPLIT, $0-20
	MOVL leaf+0(FP), AX
	MOVL subleaf+4(FP), CX
	CPUID
	MOVL AX, eax+8(FP)
	MOVL BX, ebx+12(FP)
	MOVL CX, ecx+16(FP)
	RET
