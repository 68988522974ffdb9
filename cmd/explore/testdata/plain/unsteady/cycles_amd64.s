TEXT ·cycles(SB), $0-8
	RDTSC
	MOVQ AX, ret+0(FP)
	RET
