#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// The frame is in R15. Each call has a stack frame of its own, so the assembler
// restores BP; the caller restores R14 and X15.

// Start's stack frame holds the arguments and the result of finish, then an aligned StackFrame.
#define OUTGOING 48

// func Start(e *Entry, record unsafe.Pointer) error
TEXT ·Start(SB), 0, $8304-32
	NO_LOCAL_POINTERS
	LEAQ (OUTGOING+const_FrameAlign-1)(SP), R15
	ANDQ $-const_FrameAlign, R15
	MOVQ e+0(FP), AX
	MOVQ Entry_Address(AX), AX
	TESTQ AX, AX
	JZ stopped
	MOVQ record+8(FP), CX
	MOVQ CX, const_FrameRecord(R15)
	MOVQ $1, const_FrameBrief(R15)
	CALL AX
	TESTQ AX, AX
	JNZ stopped
	MOVQ AX, ret_itable+16(FP)
	MOVQ AX, ret_data+24(FP)
	RET

stopped:
	MOVQ SP, BP
	ADDQ $8304, BP // a frame pointer again
	MOVQ AX, 24(SP)
	MOVQ R15, 16(SP)
	MOVQ record+8(FP), AX
	MOVQ AX, 8(SP)
	MOVQ e+0(FP), AX
	MOVQ AX, 0(SP)
	CALL ·finish(SB)
	MOVQ 32(SP), AX
	MOVQ 40(SP), CX
	MOVQ AX, ret_itable+16(FP)
	MOVQ CX, ret_data+24(FP)
	RET

// func CallBrief(address uintptr, frame, record unsafe.Pointer) (status uint64)
TEXT ·CallBrief(SB), NOSPLIT, $8-32
	NO_LOCAL_POINTERS
	MOVQ frame+8(FP), R15
	MOVQ record+16(FP), AX
	MOVQ AX, const_FrameRecord(R15)
	MOVQ $1, const_FrameBrief(R15)
	MOVQ address+0(FP), AX
	CALL AX
	MOVQ AX, status+24(FP)
	RET

// func CallLong(address uintptr, frame, record unsafe.Pointer) (status uint64)
TEXT ·CallLong(SB), NOSPLIT, $8-32
	NO_LOCAL_POINTERS
	MOVQ BP, 0(SP)
	CALL runtime·entersyscall(SB)
	MOVQ frame+8(FP), R15
	MOVQ record+16(FP), AX
	MOVQ AX, const_FrameRecord(R15)
	MOVQ $0, const_FrameBrief(R15)
	MOVQ address+0(FP), AX
	CALL AX
	MOVQ AX, status+24(FP)
	MOVQ 0(SP), BP // the tracer follows frame pointers in exitsyscall
	CALL runtime·exitsyscall(SB)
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
