#include "textflag.h"

TEXT ·Work(SB), NOSPLIT, $0-8
	MOVQ n+0(FP), CX
again:
	DECQ CX
	JNZ  again
	RET

TEXT ·Other(SB), NOSPLIT, $0-8
	MOVQ n+0(FP), CX
again:
	DECQ CX
	JNZ  again
	RET
