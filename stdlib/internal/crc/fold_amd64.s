#include "go_asm.h"
#include "textflag.h"

// FOLD moves the block in sum on by the distance that by stands for, and adds next. It overwrites X1.
#define FOLD(by, next, sum) \
	MOVO      sum, X1; \
	PCLMULQDQ $0x00, by, sum; \
	PCLMULQDQ $0x11, by, X1; \
	PXOR      next, sum; \
	PXOR      X1, sum

// MASKED loads the block at an offset into X2, with the mask's block at another. It overwrites X3.
#define MASKED(at, maskAt) \
	MOVOU (SI)(at*1), X2; \
	MOVOU (DI)(maskAt*1), X3; \
	POR   X3, X2

// REMAINDER reduces the 96 bits in X0 to the register, in AX.
#define REMAINDER \
	PCMPEQL   X3, X3; \
	PSRLO     $12, X3; \
	MOVOU     Polynomial_reduce(R8), X4; \
	MOVO      X0, X1; \
	PAND      X3, X0; \
	PCLMULQDQ $0x10, X4, X0; \
	PSRLO     $4, X1; \
	PXOR      X1, X0; \
	MOVOU     Polynomial_barrett(R8), X4; \
	MOVO      X0, X1; \
	PAND      X3, X0; \
	PCLMULQDQ $0x00, X4, X0; \
	PAND      X3, X0; \
	PCLMULQDQ $0x10, X4, X0; \
	PXOR      X1, X0; \
	PEXTRD    $1, X0, AX

// func fold(p *Polynomial, register uint32, data []byte, mask *Mask) uint32
TEXT ·fold(SB), NOSPLIT, $0-52
	MOVQ  p+0(FP), R8
	MOVL  register+8(FP), DX
	MOVQ  data_base+16(FP), SI
	MOVQ  data_len+24(FP), CX
	MOVQ  mask+40(FP), DI
	SUBQ  $16, CX                 // where the last 16 bytes begin
	XORL  AX, AX                  // the offset
	MOVOU Polynomial_by16(R8), X4
	MOVQ  DX, X0                  // the sum
	MASKED(AX, AX)
	PXOR  X2, X0

masked:
	ADDQ $16, AX
	CMPQ AX, CX
	JGT  tail
	MASKED(AX, AX)
	FOLD(X4, X2, X0)
	CMPQ AX, $const_MaskLength
	JLT  masked

	// Four sums hide the latency of the multiplier.
	LEAQ  -64(CX), BX
	LEAQ  48(AX), DX
	CMPQ  DX, BX
	JGT   single
	MOVOU 16(SI)(AX*1), X5
	MOVOU 32(SI)(AX*1), X6
	MOVOU 48(SI)(AX*1), X7
	MOVOU Polynomial_by64(R8), X8
	MOVQ  DX, AX

fourfold:
	MOVOU 16(SI)(AX*1), X2
	FOLD(X8, X2, X0)
	MOVOU 32(SI)(AX*1), X2
	FOLD(X8, X2, X5)
	MOVOU 48(SI)(AX*1), X2
	FOLD(X8, X2, X6)
	MOVOU 64(SI)(AX*1), X2
	FOLD(X8, X2, X7)
	ADDQ  $64, AX
	CMPQ  AX, BX
	JLE   fourfold
	FOLD(X4, X5, X0)
	FOLD(X4, X6, X0)
	FOLD(X4, X7, X0)

single:
	ADDQ  $16, AX
	CMPQ  AX, CX
	JGT   tail
	MOVOU (SI)(AX*1), X2
	FOLD(X4, X2, X0)
	JMP   single

	// With n bytes left, the sum's first n bytes are folded onto its others, followed by those n.
tail:
	MOVL    $const_MaskLength, BX
	CMPQ    CX, BX
	CMOVQLT CX, BX
	MASKED(CX, BX)
	ANDL    $15, CX
	MOVOU   Polynomial_keeps(R8)(CX*1), X3
	PAND    X3, X2
	MOVOU   Polynomial_shifts(R8)(CX*1), X5
	MOVOU   (Polynomial_shifts+16)(R8)(CX*1), X6
	MOVO    X0, X7
	PSHUFB  X5, X0
	PSHUFB  X6, X7
	POR     X7, X2
	FOLD(X4, X2, X0)

	MOVOU     Polynomial_reduce(R8), X4
	MOVO      X0, X1
	PCLMULQDQ $0x00, X4, X0
	PSRLO     $8, X1
	PXOR      X1, X0
	REMAINDER
	MOVL      AX, ret+48(FP)
	RET

// WEIGH adds to Z0 the 64 bytes that belong at an offset of the last shortLength, each eight times their weight. It overwrites Z1 and Z2.
#define WEIGH(at, bytes) \
	VPCLMULQDQ $0x00, (Polynomial_lanes+at)(R8), bytes, Z2; \
	VPCLMULQDQ $0x11, (Polynomial_lanes+at)(R8), bytes, Z1; \
	VPTERNLOGQ $0x96, Z2, Z1, Z0

// WEIGH_MASKED is WEIGH for the data at that offset. Bytes whose index is below Z5's are not read, and count as zeros.
#define WEIGH_MASKED(at) \
	VPCMPUB    $2, (Polynomial_indexes+at)(R8), Z5, K1; \
	VMOVDQU8.Z at(SI), K1, Z1; \
	VMOVDQU8.Z at(DI), K1, Z2; \
	VPORQ      Z2, Z1, Z1; \
	WEIGH(at, Z1)

// WIDE_REMAINDER is REMAINDER for the sum of Z0's four blocks.
#define WIDE_REMAINDER \
	VEXTRACTI64X4 $1, Z0, Y1; \
	VPXOR         Y1, Y0, Y0; \
	VEXTRACTI128  $1, Y0, X1; \
	VPXOR         X1, X0, X0; \
	VZEROUPPER; \
	REMAINDER

// WIDE_FOLD is FOLD for four blocks, by the distance in Z4.
#define WIDE_FOLD(at, sum) \
	VPCLMULQDQ $0x00, Z4, sum, Z1; \
	VPCLMULQDQ $0x11, Z4, sum, sum; \
	VPTERNLOGQ $0x96, at(SI), Z1, sum

// Zeros in front of a message change nothing, so the data is taken as the end of shortLength bytes.
//
// func foldShort(p *Polynomial, register uint32, data []byte, mask *Mask) uint32
TEXT ·foldShort(SB), NOSPLIT, $0-52
	MOVQ          p+0(FP), R8
	MOVL          register+8(FP), DX
	MOVQ          data_base+16(FP), SI
	MOVQ          data_len+24(FP), CX
	MOVQ          mask+40(FP), DI
	MOVL          $const_shortLength, AX
	SUBQ          CX, AX                           // how many zeros
	SUBQ          AX, SI
	SUBQ          AX, DI
	VPBROADCASTB  AX, Z5
	VMOVQ         DX, X0
	VMOVQ         Polynomial_weights(R8)(CX*8), X1
	VPCLMULQDQ    $0x00, X1, X0, X0                // the register adds to the first bytes
	WEIGH_MASKED(0)
	WEIGH_MASKED(64)
	WEIGH_MASKED(128)
	WIDE_REMAINDER
	MOVL          AX, ret+48(FP)
	RET

// func foldLong(p *Polynomial, register uint32, data []byte) uint32
TEXT ·foldLong(SB), NOSPLIT, $0-44
	MOVQ            p+0(FP), R8
	MOVL            register+8(FP), DX
	MOVQ            data_base+16(FP), SI
	MOVQ            data_len+24(FP), CX
	VBROADCASTI32X4 Polynomial_by192(R8), Z4
	VMOVQ           DX, X5
	VPXORQ          (SI), Z5, Z5
	VMOVDQU64       64(SI), Z6
	VMOVDQU64       128(SI), Z7

next:
	SUBQ $const_shortLength, CX
	JEQ  done
	ADDQ $const_shortLength, SI
	WIDE_FOLD(0, Z5)
	WIDE_FOLD(64, Z6)
	WIDE_FOLD(128, Z7)
	JMP  next

done:
	VPXOR X0, X0, X0
	WEIGH(0, Z5)
	WEIGH(64, Z6)
	WEIGH(128, Z7)
	WIDE_REMAINDER
	MOVL  AX, ret+40(FP)
	RET
