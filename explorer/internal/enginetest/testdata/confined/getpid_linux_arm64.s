#include "textflag.h"

TEXT ·getpid(SB),NOSPLIT,$0-8
	MOVD	$172, R8
	SVC
	MOVD	R0, ret+0(FP)
	RET
