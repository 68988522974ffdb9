#include "textflag.h"

TEXT ·getpid(SB),NOSPLIT,$0-8
	MOVQ	$39, AX
	SYSCALL
	MOVQ	AX, ret+0(FP)
	RET
