#include "textflag.h"

// Go has no inline assembly, so the hot loop calls this.
TEXT ·planted(SB), NOSPLIT, $0-0
	// PLANTED
	RET
