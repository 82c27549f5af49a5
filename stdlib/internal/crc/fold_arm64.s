#include "go_asm.h"
#include "textflag.h"

// This follows fold_amd64.s step by step.

// FOLD moves the block in sum on by the distance that by stands for, and adds next. It overwrites V1.
#define FOLD(by, next, sum) \
	VPMULL2 by.D2, sum.D2, V1.Q1; \
	VPMULL  by.D1, sum.D1, sum.Q1; \
	VEOR    next.B16, V1.B16, V1.B16; \
	VEOR    V1.B16, sum.B16, sum.B16

// LOAD loads the block at base + at. It overwrites R7.
#define LOAD(base, at, to) \
	ADD  at, base, R7; \
	VLD1 (R7), [to.B16]

// MASKED loads the block at an offset into V2, with the mask's block at another. It overwrites V3.
#define MASKED(at, maskAt) \
	LOAD(R1, at, V2); \
	LOAD(R3, maskAt, V3); \
	VORR V3.B16, V2.B16, V2.B16

// MULTIPLY sets the halves of the pair (low, R7) to the product of low and a constant. It overwrites V0 and V1.
#define MULTIPLY(constant, low) \
	FMOVD  low, F0; \
	FMOVD  constant(R0), F1; \
	VPMULL V1.D1, V0.D1, V0.Q1; \
	VMOV   V0.D[0], low; \
	VMOV   V0.D[1], R7

// func fold(p *Polynomial, register uint32, data []byte, mask *Mask) uint32
TEXT ·fold(SB), NOSPLIT, $0-52
	MOVD  p+0(FP), R0
	MOVWU register+8(FP), R5
	MOVD  data_base+16(FP), R1
	MOVD  data_len+24(FP), R2
	MOVD  mask+40(FP), R3
	SUB   $16, R2                   // where the last 16 bytes begin
	MOVD  $0, R4                    // the offset
	LOAD(R0, $Polynomial_by16, V4)
	FMOVD R5, F0                    // the sum
	MASKED(R4, R4)
	VEOR  V2.B16, V0.B16, V0.B16

masked:
	ADD $16, R4
	CMP R2, R4
	BGT tail
	MASKED(R4, R4)
	FOLD(V4, V2, V0)
	CMP $const_MaskLength, R4
	BLT masked

	SUB    $64, R2, R6
	ADD    $48, R4, R5
	CMP    R6, R5
	BGT    single
	ADD    R4, R1, R8
	ADD    $16, R8
	VLD1.P 48(R8), [V5.B16, V6.B16, V7.B16]
	LOAD(R0, $Polynomial_by64, V8)
	MOVD   R5, R4

fourfold:
	VLD1.P 64(R8), [V16.B16, V17.B16, V18.B16, V19.B16]
	FOLD(V8, V16, V0)
	FOLD(V8, V17, V5)
	FOLD(V8, V18, V6)
	FOLD(V8, V19, V7)
	ADD    $64, R4
	CMP    R6, R4
	BLE    fourfold
	FOLD(V4, V5, V0)
	FOLD(V4, V6, V0)
	FOLD(V4, V7, V0)

single:
	ADD $16, R4
	CMP R2, R4
	BGT tail
	LOAD(R1, R4, V2)
	FOLD(V4, V2, V0)
	B   single

tail:
	MOVD $const_MaskLength, R6
	CMP  R6, R2
	CSEL LT, R2, R6, R6
	MASKED(R2, R6)
	AND  $15, R2
	ADD  R0, R2
	LOAD(R2, $Polynomial_keeps, V3)
	VAND V3.B16, V2.B16, V2.B16
	LOAD(R2, $Polynomial_shifts, V5)
	LOAD(R2, $(Polynomial_shifts+16), V6)
	VTBL V6.B16, [V0.B16], V7.B16
	VTBL V5.B16, [V0.B16], V0.B16
	VORR V7.B16, V2.B16, V2.B16
	FOLD(V4, V2, V0)

	VMOV  V0.D[0], R4
	VMOV  V0.D[1], R5
	MULTIPLY(Polynomial_reduce, R4)
	EOR   R5, R4
	EXTR  $32, R4, R7, R5
	MOVWU R4, R4
	MULTIPLY((Polynomial_reduce+8), R4)
	EOR   R4, R5
	MOVWU R5, R4
	MULTIPLY(Polynomial_barrett, R4)
	MOVWU R4, R4
	MULTIPLY((Polynomial_barrett+8), R4)
	EOR   R5, R4
	LSR   $32, R4
	MOVW  R4, ret+48(FP)
	RET
