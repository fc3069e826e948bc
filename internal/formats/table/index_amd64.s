#include "textflag.h"

// Writes the offset after the lowest bit of the mask in AX, and clears that bit.
#define START(at) \
	TZCNTQ AX, R11   \
	BLSRQ  AX, AX    \
	ADDL   DX, R11   \
	MOVL   R11, at(R10)

// func indexAVX2(starts *uint32, text *byte, length int, separator byte) int
TEXT ·indexAVX2(SB), NOSPLIT, $0-40
	MOVQ         starts+0(FP), DI
	MOVQ         text+8(FP), SI
	MOVQ         length+16(FP), CX
	MOVBLZX      separator+24(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVL         $10, AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	XORL         BX, BX               // the starts found
	MOVL         $1, DX               // the block's offset, plus one

block:
	VMOVDQU   -1(SI)(DX*1), Y2
	VMOVDQU   31(SI)(DX*1), Y3
	VPCMPEQB  Y2, Y0, Y4
	VPCMPEQB  Y2, Y1, Y2
	VPOR      Y2, Y4, Y2
	VPCMPEQB  Y3, Y0, Y4
	VPCMPEQB  Y3, Y1, Y3
	VPOR      Y3, Y4, Y3
	VPMOVMSKB Y2, AX
	VPMOVMSKB Y3, R8
	SHLQ      $32, R8
	ORQ       R8, AX
	POPCNTQ   AX, R9
	LEAQ      (DI)(BX*4), R10
	ADDQ      R9, BX

	// Eight are written whether or not there are so many, which costs less than a branch on each.
eight:
	START(0)
	START(4)
	START(8)
	START(12)
	START(16)
	START(20)
	START(24)
	START(28)
	ADDQ  $32, R10
	TESTQ AX, AX
	JNZ   eight

	ADDQ $64, DX
	CMPQ DX, CX
	JLT  block

	VZEROUPPER
	MOVQ BX, ret+32(FP)
	RET
